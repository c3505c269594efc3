apiVersion: 1
providers:
  - name: gridfill
    options: {path: /etc/grafana/provisioning/dashboards}
