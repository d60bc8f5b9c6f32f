# Other namespaces are let in by their labels. Overlays open the way to Kafka and PostgreSQL.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default-deny
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: dns
spec:
  podSelector: {}
  policyTypes: [Egress]
  egress:
    - to:
        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}
      ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: collector
spec:
  podSelector: {matchLabels: {app.kubernetes.io/component: collector}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector: {matchLabels: {kenward/ingress: "true"}}
      ports: [{port: 8400}]
  egress:
    - to:
        - podSelector: {matchLabels: {app.kubernetes.io/component: policy}}
      ports: [{port: 8401}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: policy
spec:
  podSelector: {matchLabels: {app.kubernetes.io/component: policy}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: {matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: [collector, detector]}]}
      ports: [{port: 8401}]
    - from:
        - namespaceSelector: {matchLabels: {kenward/client: "true"}}
      ports: [{port: 8401}, {port: 8404}]
  egress:
    - to:
        - podSelector: {matchLabels: {app.kubernetes.io/component: detector}}
      ports: [{port: 8402}]
    - to:
        - podSelector: {matchLabels: {app.kubernetes.io/component: trainer}}
      ports: [{port: 8403}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: detector
spec:
  podSelector: {matchLabels: {app.kubernetes.io/component: detector}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: {matchLabels: {app.kubernetes.io/component: policy}}
      ports: [{port: 8402}]
  egress:
    - to:
        - podSelector: {matchLabels: {app.kubernetes.io/component: policy}}
      ports: [{port: 8401}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: trainer
spec:
  podSelector: {matchLabels: {app.kubernetes.io/component: trainer}}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {matchLabels: {app.kubernetes.io/component: policy}}
      ports: [{port: 8403}]
