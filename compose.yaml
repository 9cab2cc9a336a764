# A portal on one Docker host. See docs/operating.md for the four secrets that .env must hold.
name: srarena

x-portal: &portal
  build: .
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
  SRARENA_DATABASE_URL: postgresql://srarena:${POSTGRES_PASSWORD:?put it in .env}@postgres:5432/srarena
  SRARENA_REDIS_URL: redis://:${REDIS_PASSWORD:?put it in .env}@redis:6379/0
  SRARENA_BLOB_URL: s3://srarena
  SRARENA_S3_ENDPOINT: http://s3:8333
  SRARENA_S3_ACCESS_KEY: srarena
  SRARENA_S3_SECRET_KEY: ${S3_SECRET_KEY:?put it in .env}
  SRARENA_SECRET_KEY: ${SRARENA_SECRET_KEY:?put it in .env}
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

  postgres:
    <<: *store
    image: postgres:18
    command: [postgres, -c, max_connections=1000]
    environment:
      POSTGRES_USER: srarena
      POSTGRES_DB: srarena
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in .env}
    shm_size: 256mb
    volumes: [postgres:/var/lib/postgresql]
    healthcheck:
      <<: *checks
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=srarena]

  redis:
    <<: *store
    image: redis:8.8
    # It keeps nothing, since its messages only wake workers.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?put it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?put it in .env}
    healthcheck:
      <<: *checks
      test: [CMD-SHELL, "redis-cli -p 6379 ping | grep -q PONG"]

  s3:
    <<: *store
    image: chrislusf/seaweedfs:4.18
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
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?put it in .env}
    volumes: [s3:/data]
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

networks:
  stores: { internal: true }

volumes:
  web:
  cores:
  postgres:
  s3:
