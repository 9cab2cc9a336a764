# The one route of compose.yaml's profile "https". Traefik fills in the domain.
http:
  routers:
    portal:
      rule: 'Host(`{{ env "DOMAIN" }}`)'
      entryPoints: [https]
      service: portal
      tls: { certResolver: acme }
  services:
    portal:
      loadBalancer:
        servers: [{ url: "http://web:8000" }]
