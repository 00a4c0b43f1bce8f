# HTTPS, with tls/fullchain.pem and tls/privkey.pem, which user 10001 must be able to read:
#
#   docker compose -f docker-compose.yml -f deploy/compose-tls.yml up -d

services:
  nginx:
    environment:
      TLS_CERT: /etc/tadpole/tls/fullchain.pem
      TLS_KEY: /etc/tadpole/tls/privkey.pem
      TLS_PORT: "8443"
    ports: ["${TLS_PORT:-443}:8443"]
    volumes: ["./tls:/etc/tadpole/tls:ro"]
