apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-kafka
spec:
  podSelector: {matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: [collector, detector, policy, trainer, migrate]}]}
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector: {matchLabels: {app.kubernetes.io/component: kafka}}
      ports: [{port: 9092}]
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
        - podSelector: {matchLabels: {app.kubernetes.io/component: postgres}}
      ports: [{port: 5432}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: kafka
spec:
  podSelector: {matchLabels: {app.kubernetes.io/component: kafka}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: {matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: [collector, detector, policy, trainer, migrate, kafka]}]}
      ports: [{port: 9092}]
  egress:
    - to:
        - podSelector: {matchLabels: {app.kubernetes.io/component: kafka}}
      ports: [{port: 9092}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: postgres
spec:
  podSelector: {matchLabels: {app.kubernetes.io/component: postgres}}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: [detector, policy, trainer, migrate]}]}
      ports: [{port: 5432}]
