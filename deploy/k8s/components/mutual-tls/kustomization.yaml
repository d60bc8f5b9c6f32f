# Each service gets a certificate of its own from cert-manager, and demands one of its callers.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - authority.yaml
  - certificates.yaml
configMapGenerator:
  - name: kenward-settings
    behavior: merge
    literals:
      - KENWARD_TLS_CERT=/etc/kenward/tls/tls.crt
      - KENWARD_TLS_KEY=/etc/kenward/tls/tls.key
      - KENWARD_TLS_CA=/etc/kenward/tls/ca.crt
      - KENWARD_TLS_CLIENT_CA=/etc/kenward/tls/ca.crt
patches:
  - path: mount.yaml
    target: {kind: Deployment|StatefulSet|Job}
  - target: {kind: Certificate, name: collector|detector|policy|trainer|migrate|operator}
    patch: |-
      - {op: add, path: /spec/issuerRef, value: {name: kenward}}
      - {op: add, path: /spec/privateKey, value: {algorithm: ECDSA, encoding: PKCS8, rotationPolicy: Always}}
      # A service reads its certificate when it starts, so it has 120 days in which to be restarted.
      - {op: add, path: /spec/duration, value: 4320h}
      - {op: add, path: /spec/renewBefore, value: 2880h}
replacements:
  - source: {kind: Certificate, name: collector, fieldPath: spec.secretName}
    targets:
      - select: {kind: Deployment, name: collector}
        fieldPaths: ["spec.template.spec.volumes.[name=tls].secret.secretName"]
  - source: {kind: Certificate, name: detector, fieldPath: spec.secretName}
    targets:
      - select: {kind: Deployment, name: detector}
        fieldPaths: ["spec.template.spec.volumes.[name=tls].secret.secretName"]
  - source: {kind: Certificate, name: policy, fieldPath: spec.secretName}
    targets:
      - select: {kind: StatefulSet, name: policy}
        fieldPaths: ["spec.template.spec.volumes.[name=tls].secret.secretName"]
  - source: {kind: Certificate, name: trainer, fieldPath: spec.secretName}
    targets:
      - select: {kind: Deployment, name: trainer}
        fieldPaths: ["spec.template.spec.volumes.[name=tls].secret.secretName"]
  - source: {kind: Certificate, name: migrate, fieldPath: spec.secretName}
    targets:
      - select: {kind: Job, name: migrate}
        fieldPaths: ["spec.template.spec.volumes.[name=tls].secret.secretName"]
