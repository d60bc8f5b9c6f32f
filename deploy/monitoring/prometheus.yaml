global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - /etc/prometheus/alerts.yaml

# A service's name resolves to all of its replicas.
scrape_configs:
  - job_name: collector
    dns_sd_configs: [{names: [collector], type: A, port: 8409}]
  - job_name: detector
    dns_sd_configs: [{names: [detector], type: A, port: 8409}]
  - job_name: policy
    dns_sd_configs: [{names: [policy], type: A, port: 8409}]
  - job_name: trainer
    dns_sd_configs: [{names: [trainer], type: A, port: 8409}]
