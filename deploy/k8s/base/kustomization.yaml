# Not deployable alone: an overlay says where Kafka and PostgreSQL are, and how traffic is protected.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kenward
resources:
  - namespace.yaml
  - collector.yaml
  - detector.yaml
  - policy.yaml
  - trainer.yaml
  - migrate.yaml
  - ingress.yaml
  - network.yaml
configMapGenerator:
  - name: kenward-settings
    envs: [settings.env]
labels:
  - pairs: {app.kubernetes.io/name: kenward}
    includeTemplates: true
patches:
  - path: every-pod.yaml
    target: {kind: Deployment|StatefulSet|Job}
  - path: every-service.yaml
    target: {kind: Deployment|StatefulSet}
