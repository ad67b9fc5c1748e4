# The three secrets have no defaults. docs/operations.md shows how to put them in .env.
name: factkeep

services:
  factkeep:
    build: .
    environment:
      FACTKEEP_ADMIN_TOKEN: ${FACTKEEP_ADMIN_TOKEN:?set it in .env to a long random string}
      FACTKEEP_DATABASE_URL: postgresql://factkeep:${POSTGRES_PASSWORD:?set it in .env to random letters and digits}@postgres/factkeep
      FACTKEEP_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env to random letters and digits}@redis:6379/0
      FACTKEEP_UPSTREAM: ${FACTKEEP_UPSTREAM:-}
      FACTKEEP_UPSTREAM_API_KEY: ${FACTKEEP_UPSTREAM_API_KEY:-}
      FACTKEEP_MODEL: ${FACTKEEP_MODEL:-}
      FACTKEEP_WORKERS: ${FACTKEEP_WORKERS:-}
      # A container cannot listen on the host's loopback. The port below is what keeps callers local.
      FACTKEEP_OPEN_ACCESS: "true"
    ports:
      - 127.0.0.1:8484:8484
    extra_hosts:
      - host.docker.internal:host-gateway
    volumes:
      - data:/data
      - models:/models
    depends_on:
      postgres:
        condition: service_healthy
      redis:
        condition: service_started
    # Longer than the 30 seconds that open streams get, so that the last records are written.
    stop_grace_period: 45s
    restart: unless-stopped

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: factkeep
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env to random letters and digits}
    healthcheck:
      # Over TCP, because the server that runs during the first set-up answers on its socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, factkeep]
      interval: 2s
      retries: 30
    volumes:
      - postgres:/var/lib/postgresql/data
    restart: unless-stopped

  redis:
    image: redis:7
    # Redis only carries signals, so it keeps nothing on disk.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env to random letters and digits}"]
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./deploy/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - prometheus:/prometheus
    restart: unless-stopped

volumes:
  data:
  models:
  postgres:
  prometheus:
