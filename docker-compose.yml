# The five secrets have no defaults. docs/deployment.md shows how to put them in .env.
name: factkeep

services:
  factkeep:
    build: .
    # Every setting in .env reaches Factkeep, and so do HF_ENDPOINT and the proxy variables.
    env_file:
      - {path: .env, required: false}
    environment:
      # The port mapping and the volume below count on these, whatever .env says.
      FACTKEEP_HOST: 0.0.0.0
      FACTKEEP_PORT: "8484"
      FACTKEEP_DATA_DIR: /data
      # It is in .env too, and is not Factkeep's to know.
      GRAFANA_PASSWORD: ""
      FACTKEEP_ADMIN_TOKEN: ${FACTKEEP_ADMIN_TOKEN:?set it in .env to a long random string}
      FACTKEEP_SECRET_KEY: ${FACTKEEP_SECRET_KEY:?set it in .env to a long random string}
      FACTKEEP_DATABASE_URL: postgresql://factkeep:${POSTGRES_PASSWORD:?set it in .env to random letters and digits}@postgres/factkeep
      FACTKEEP_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env to random letters and digits}@redis:6379/0
      FACTKEEP_UPSTREAM: ${FACTKEEP_UPSTREAM:-}
      FACTKEEP_UPSTREAM_API_KEY: ${FACTKEEP_UPSTREAM_API_KEY:-}
      FACTKEEP_MODEL: ${FACTKEEP_MODEL:-}
      FACTKEEP_WORKERS: ${FACTKEEP_WORKERS:-}
      # A container cannot listen on the host's loopback, so callers need a key unless this is true.
      FACTKEEP_OPEN_ACCESS: ${FACTKEEP_OPEN_ACCESS:-}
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
    stop_grace_period: 60s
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
    # Redis only carries signals and rate counts, so it keeps nothing on disk.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env to random letters and digits}"]
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./deploy/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in .env to a long random string}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    depends_on:
      - prometheus
    restart: unless-stopped

volumes:
  data:
  grafana:
  models:
  postgres:
  prometheus:
