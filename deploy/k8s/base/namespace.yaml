apiVersion: v1
kind: Namespace
metadata:
  name: kenward
  labels:
    pod-security.kubernetes.io/enforce: restricted
    # `enforce` looks only at pods. `warn` tells whoever applies a workload.
    pod-security.kubernetes.io/warn: restricted
    pod-security.kubernetes.io/audit: restricted
