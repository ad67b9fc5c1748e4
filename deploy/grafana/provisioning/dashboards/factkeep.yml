apiVersion: 1

providers:
  - name: Factkeep
    type: file
    options:
      path: /etc/grafana/dashboards
