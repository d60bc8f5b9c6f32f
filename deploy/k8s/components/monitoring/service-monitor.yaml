apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: kenward
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: kenward}
  # The alerts and dashboards expect the jobs collector, detector, policy and trainer.
  jobLabel: app.kubernetes.io/component
  endpoints:
    - {port: ops, path: /metrics, interval: 15s}
