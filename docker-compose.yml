# The engine as one container for each service. See docs/deployment.md.
#
#   cp .env.example .env
#   docker compose up -d --build --scale engine-worker=2
#   docker compose run --rm cli link
#
# Services wait for one another by themselves. depends_on is for the order in which they stop.

x-settings: &settings
  TADPOLE_DATA: /var/lib/tadpole
  TADPOLE_SOCKET_DIR: /run/tadpole
  REDIS_URL: unix:///run/redis-tadpole/run/redis.sock
  OLLAMA_HOST: ${OLLAMA_HOST:-ollama:11434}
  PORT: "8000"
  # These could be in .env for "make run", with paths and addresses that mean nothing here.
  BIND_ADDRESS: ""
  DATABASE_URL: ""
  STATIC_DIR: ""
  TLS_CERT: ""
  TLS_KEY: ""

x-confined: &confined
  user: "10001:10001"
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-service: &service
  <<: *confined
  image: tadpole-os:local
  pull_policy: never
  restart: unless-stopped
  env_file: [.env]
  environment: *settings

x-health: &health
  interval: 10s
  timeout: 10s
  retries: 3
  start_period: 30s

services:
  nginx:
    <<: *service
    command: [serve, nginx]
    environment:
      <<: *settings
      TADPOLE_DATA: /tmp/nginx
      BIND_ADDRESS: 0.0.0.0
    ports: ["${BIND_ADDRESS:-127.0.0.1}:${PORT:-8000}:8000"]
    volumes: ["sockets:/run/tadpole"]
    healthcheck:
      <<: *health
      test: [CMD, tadpole, serve, nginx, --check]

  fcgi:
    <<: *service
    command: [serve, fcgi]
    depends_on: [keeper]
    volumes: ["data:/var/lib/tadpole", "sockets:/run/tadpole", "redis:/run/redis-tadpole"]
    healthcheck:
      <<: *health
      test: [CMD, tadpole, serve, fcgi, --check]

  keeper:
    <<: *service
    # For them all. Services that build the same tag at once make the build fail.
    build:
      context: .
      dockerfile: deploy/Dockerfile
    command: [serve, keeper]
    depends_on: [redis]
    volumes: ["data:/var/lib/tadpole", "redis:/run/redis-tadpole"]
    healthcheck:
      <<: *health
      test: [CMD, tadpole, serve, keeper, --check]

  relay:
    <<: *service
    command: [serve, relay]
    depends_on: [redis]
    environment:
      <<: *settings
      TADPOLE_DATA: /tmp/relay
    volumes: ["sockets:/run/tadpole", "redis:/run/redis-tadpole"]
    healthcheck:
      <<: *health
      test: [CMD, tadpole, serve, relay, --check]

  redis:
    <<: *service
    command: [serve, redis]
    network_mode: none
    env_file: []
    environment:
      TADPOLE_DATA: /run/redis-tadpole
    volumes: ["redis:/run/redis-tadpole"]
    healthcheck:
      <<: *health
      test: [CMD, tadpole, serve, redis, --check]

  engine-worker:
    <<: *service
    command: [serve, worker]
    depends_on: [keeper]
    stop_grace_period: 45s
    volumes: ["data:/var/lib/tadpole", "redis:/run/redis-tadpole"]
    # Bubblewrap needs the last three to make the sandbox for agents' code, documents and git.
    security_opt:
      - no-new-privileges:true
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined
    healthcheck:
      <<: *health
      test: [CMD, tadpole, serve, worker, --check]

  # The command line, with the engine's token and nginx at 127.0.0.1.
  cli:
    <<: *service
    profiles: [cli]
    command: [status]
    restart: "no"
    network_mode: service:nginx
    volumes: ["data:/var/lib/tadpole", "sockets:/run/tadpole", "redis:/run/redis-tadpole"]
    healthcheck:
      disable: true

  ollama:
    <<: *confined
    profiles: [ollama]
    image: ollama/ollama
    restart: unless-stopped
    # A folder that the image lets any user write to, as its volume then does.
    environment:
      HOME: /var/tmp
      OLLAMA_NO_CLOUD: "1"
    volumes: ["models:/var/tmp"]
    healthcheck:
      <<: *health
      test: [CMD, ollama, list]

volumes:
  data:
  sockets:
  redis:
  models:
