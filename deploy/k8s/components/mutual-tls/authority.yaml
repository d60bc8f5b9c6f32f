# An authority for Kenward alone, so that no other certificate in the cluster opens its ports.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: self-signed
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: authority
spec:
  isCA: true
  commonName: kenward-authority
  secretName: kenward-authority
  duration: 87600h
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {name: self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: kenward
spec:
  ca: {secretName: kenward-authority}
