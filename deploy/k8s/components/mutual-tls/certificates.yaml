apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: policy
spec:
  secretName: kenward-policy-tls
  commonName: kenward-policy
  dnsNames:
    - policy
    - policy.kenward.svc
    - policy.kenward.svc.cluster.local
    - policy-http
    - policy-http.kenward.svc
    - policy-http.kenward.svc.cluster.local
    - console
    - console.kenward.svc
    - console.kenward.svc.cluster.local
    - localhost
  usages: [digital signature, server auth, client auth]
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: detector
spec:
  secretName: kenward-detector-tls
  commonName: kenward-detector
  dnsNames:
    - detector
  usages: [digital signature, server auth, client auth]
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: trainer
spec:
  secretName: kenward-trainer-tls
  commonName: kenward-trainer
  dnsNames:
    - trainer
  usages: [digital signature, server auth, client auth]
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: collector
spec:
  secretName: kenward-collector-tls
  commonName: kenward-collector
  usages: [digital signature, client auth]
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: migrate
spec:
  secretName: kenward-migrate-tls
  commonName: kenward-migrate
  usages: [digital signature, client auth]
---
# For an operator's commands. No pod mounts it.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: operator
spec:
  secretName: kenward-operator-tls
  commonName: kenward-operator
  usages: [digital signature, client auth]
