apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: scrapes
spec:
  podSelector: {matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: [collector, detector, policy, trainer]}]}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector: {matchLabels: {kenward/monitoring: "true"}}
      ports: [{port: 8409}]
