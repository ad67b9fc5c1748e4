global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: factkeep
    # One target for each replica, never a load balancer: counters belong to a replica.
    static_configs:
      - targets: ["factkeep:8484"]
