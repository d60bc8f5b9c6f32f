apiVersion: 1
providers:
  - name: Kenward
    folder: Kenward
    type: file
    options: {path: /var/lib/grafana/dashboards}
