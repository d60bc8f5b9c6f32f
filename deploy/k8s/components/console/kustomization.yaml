# Opens the console to namespaces labelled kenward/console=true. No overlay includes it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - console.yaml
