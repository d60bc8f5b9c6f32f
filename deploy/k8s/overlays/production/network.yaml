# Narrow these to where your Kafka and PostgreSQL are.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-kafka
spec:
  podSelector: {matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: [collector, detector, policy, trainer, migrate]}]}
  policyTypes: [Egress]
  egress:
    - to:
        - ipBlock: {cidr: 10.0.0.0/8}
      ports: [{port: 9093}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-postgres
spec:
  podSelector: {matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: [detector, policy, trainer, migrate]}]}
  policyTypes: [Egress]
  egress:
    - to:
        - ipBlock: {cidr: 10.0.0.0/8}
      ports: [{port: 5432}]
