# Flowright with its own n8n, Redis and PostgreSQL. docs/operating.md has the steps.
name: flowright

services:
  flowright:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    env_file: .env
    environment:
      N8N_BASE_URL: http://n8n:5678
      FLOWRIGHT_N8N_EDITOR_URL: ${N8N_PUBLIC_URL:-http://localhost:5678}
      FLOWRIGHT_PUBLIC_URL: ${FLOWRIGHT_PUBLIC_URL:-http://flowright:8787}
      FLOWRIGHT_SECRET_KEY: ${FLOWRIGHT_SECRET_KEY:?put the output of `openssl rand -hex 32` in .env}
      DATABASE_URL: postgres://flowright:${POSTGRES_PASSWORD}@postgres/flowright
      REDIS_URL: redis://redis
      FLOWRIGHT_LOG_FORMAT: json
    volumes: [flowright:/data]
    networks: [default, store]
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }
      n8n: { condition: service_started }
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Turns in hand get 25 seconds.
    stop_grace_period: 35s
    restart: unless-stopped
    logging: &bounded
      driver: local

  n8n:
    image: n8nio/n8n:2.41.1
    environment:
      N8N_EDITOR_BASE_URL: ${N8N_PUBLIC_URL:-http://localhost:5678}
      N8N_WEBHOOK_URL: ${N8N_PUBLIC_URL:-http://localhost:5678}
      GENERIC_TIMEZONE: ${FLOWRIGHT_TIMEZONE:-UTC}
      N8N_DIAGNOSTICS_ENABLED: "false"
      # Workflows may call no private address but Flowright's.
      N8N_SSRF_PROTECTION_ENABLED: "true"
      N8N_SSRF_ALLOWED_HOSTNAMES: flowright
    # Whoever opens a new n8n first becomes its owner.
    ports: ["127.0.0.1:5678:5678"]
    volumes: [n8n:/home/node/.n8n]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    logging: *bounded

  redis:
    image: redis:8-alpine
    command: [redis-server, --appendonly, "yes"]
    volumes: [redis:/data]
    networks: [store]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
    restart: unless-stopped
    logging: *bounded

  postgres:
    image: postgres:17-alpine
    environment:
      POSTGRES_USER: flowright
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put the output of `openssl rand -hex 32` in .env}
    volumes: [postgres:/var/lib/postgresql/data]
    networks: [store]
    healthcheck:
      # Over TCP, because the server that sets up a new database listens on its socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, flowright]
      interval: 5s
    restart: unless-stopped
    logging: *bounded

networks:
  # n8n runs users' workflows, and is not on this one.
  store:
    internal: true

volumes:
  flowright:
  n8n:
  redis:
  postgres:
