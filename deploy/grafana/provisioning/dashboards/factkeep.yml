apiVersion: 1

providers:
  - name: Factkeep
    type: file
    options:
      path: /var/lib/grafana/dashboards
