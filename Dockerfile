FROM python:3.11-slim AS build
RUN python -m venv /opt/factkeep
WORKDIR /source
COPY requirements.lock ./
RUN /opt/factkeep/bin/pip install --no-cache-dir --no-deps -r requirements.lock
COPY pyproject.toml README.md LICENSE ./
COPY app app
COPY migrations migrations
RUN /opt/factkeep/bin/pip install --no-cache-dir --no-deps . && /opt/factkeep/bin/pip check

FROM python:3.11-slim
# /data holds SQLite or, with PostgreSQL, the spool. /models is the model cache.
RUN useradd --uid 10001 --create-home factkeep && install -d -m 0700 -o factkeep -g factkeep /data /models
COPY --from=build /opt/factkeep /opt/factkeep
ENV PATH=/opt/factkeep/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    HF_HOME=/models \
    FACTKEEP_DATA_DIR=/data \
    FACTKEEP_HOST=0.0.0.0 \
    FACTKEEP_PORT=8484
USER 10001
WORKDIR /data
VOLUME ["/data", "/models"]
EXPOSE 8484
# The first start downloads the model before the port opens.
HEALTHCHECK --interval=15s --timeout=5s --start-period=10m \
    CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['FACTKEEP_PORT']), timeout=4); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["factkeep"]
CMD ["serve"]
