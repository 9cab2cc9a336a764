# A portal on one Docker host. Run deploy/make-env first, and see docs/deployment.md.
# It needs Docker Engine 20.10 and Compose 2.24, or newer. Debian 12's docker-compose 1.29 cannot read it.
name: srarena

x-portal: &portal
  build:
    context: .
    args:
      BASE: ${BASE_IMAGE:-python:3.11-slim-bookworm}
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  networks: [default, stores]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
    s3: { condition: service_healthy }
  env_file:
    - { path: .env, required: false } # any further SRARENA_ setting

x-settings: &settings
  SRARENA_DATA_DIR: /data
  SRARENA_DATABASE_URL: postgresql://srarena:${POSTGRES_PASSWORD:?run deploy/make-env}@postgres:5432/srarena
  SRARENA_REDIS_URL: redis://:${REDIS_PASSWORD:?run deploy/make-env}@redis:6379/0
  SRARENA_BLOB_URL: s3://srarena
  SRARENA_S3_ENDPOINT: http://s3:8333
  SRARENA_S3_ACCESS_KEY: srarena
  SRARENA_S3_SECRET_KEY: ${S3_SECRET_KEY:?run deploy/make-env}
  SRARENA_SECRET_KEY: ${SRARENA_SECRET_KEY:?run deploy/make-env}
  SRARENA_PUBLIC_URL: ${SRARENA_PUBLIC_URL:-http://localhost:${WEB_PORT:-8000}}
  SRARENA_LOG_FORMAT: ${SRARENA_LOG_FORMAT:-json}

x-checks: &checks
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 2m

x-store: &store
  restart: unless-stopped
  networks: [stores]

services:
  web:
    <<: *portal
    command: [srarena, web, --host=0.0.0.0, --port=8000]
    environment: *settings
    security_opt: [no-new-privileges:true]
    ports: ["${WEB_ADDRESS:-127.0.0.1}:${WEB_PORT:-8000}:8000"]
    volumes: [web:/data]
    healthcheck:
      <<: *checks
      test: [CMD, curl, --fail, --silent, --noproxy, "*", "http://127.0.0.1:8000/healthz"]

  worker:
    <<: *portal
    command: [srarena, worker]
    environment:
      <<: *settings
      SRARENA_CORE_CLAIMS_DIR: /cores
      SRARENA_WORKER_CORES: ${SRARENA_WORKER_CORES:-1}
    # Docker's defaults forbid the user namespaces, the mounts and the fresh /proc of bubblewrap's sandbox.
    security_opt: [no-new-privileges:true, seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
    volumes:
      - /data # without a name, so that each replica has a disk of its own
      - cores:/cores # only lock files, by which replicas keep off each other's cores
    stop_grace_period: 30s
    healthcheck:
      <<: *checks
      test: [CMD-SHELL, "find /data/healthy -mmin -1 | grep -q ."]

  https:
    profiles: [https]
    image: traefik:v3.7.1
    restart: unless-stopped
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]
    security_opt: [no-new-privileges:true]
    # It keeps no access log, since addresses hold one-time links.
    command:
      - --entrypoints.http.address=0.0.0.0:80
      - --entrypoints.http.http.redirections.entrypoint.to=https
      - --entrypoints.https.address=0.0.0.0:443
      - --entrypoints.https.transport.respondingtimeouts.readtimeout=1h # the default cuts uploads at 60 s
      - --certificatesresolvers.acme.acme.tlschallenge=true
      - --certificatesresolvers.acme.acme.storage=/certificates/acme.json
      - --certificatesresolvers.acme.acme.caserver=${ACME_SERVER:-https://acme-v02.api.letsencrypt.org/directory}
      - --providers.file.filename=/routes.yml
      - --global.checknewversion=false
    environment:
      DOMAIN: ${DOMAIN:-}
    ports: ["80:80", "443:443"]
    volumes: [certificates:/certificates, ./deploy/traefik.yml:/routes.yml:ro]

  postgres:
    <<: *store
    image: postgres:18
    command: [postgres, -c, max_connections=1000]
    environment:
      POSTGRES_USER: srarena
      POSTGRES_DB: srarena
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/make-env}
    shm_size: 256mb
    volumes: [postgres:/var/lib/postgresql]
    healthcheck:
      <<: *checks
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=srarena]

  redis:
    <<: *store
    image: redis:8.8
    # It keeps nothing, since its messages only wake workers.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?run deploy/make-env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run deploy/make-env}
    healthcheck:
      <<: *checks
      test: [CMD-SHELL, "redis-cli -p 6379 ping | grep -q PONG"]

  s3:
    <<: *store
    image: chrislusf/seaweedfs:4.22 # before 4.20, a shutdown could corrupt data
    # Only the S3 gateway asks for a key, so its other parts stay on the container's loopback.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=1000
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8333
      - -s3.port.iceberg=0
    environment:
      AWS_ACCESS_KEY_ID: srarena
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?run deploy/make-env}
    volumes: [s3:/data]
    stop_grace_period: 1m
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

networks:
  stores: { internal: true }

volumes:
  web:
  cores:
  certificates:
  postgres:
  s3:
