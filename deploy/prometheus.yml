global:
  scrape_interval: 15s

scrape_configs:
  - job_name: factkeep
    static_configs:
      - targets: ["factkeep:8484"]
