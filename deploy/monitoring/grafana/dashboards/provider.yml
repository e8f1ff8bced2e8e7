apiVersion: 1
providers:
  - name: Matchwood
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
