global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: matchwood
    static_configs:
      - targets: ["127.0.0.1:7781"]
