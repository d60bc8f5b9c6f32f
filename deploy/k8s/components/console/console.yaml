apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: console
spec:
  podSelector: {matchLabels: {app.kubernetes.io/component: policy}}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector: {matchLabels: {kenward/console: "true"}}
      ports: [{port: 8405}]
---
apiVersion: v1
kind: Service
metadata:
  name: console
  labels: {app.kubernetes.io/component: policy}
spec:
  selector: {app.kubernetes.io/component: policy}
  ports:
    - {name: console, port: 8405}
