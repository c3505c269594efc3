global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: gridfill
    static_configs:
      - targets: ["server:9464"]
