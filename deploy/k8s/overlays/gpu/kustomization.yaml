# Production, with an NVIDIA GPU for each detector and the trainer.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../production
patches:
  - path: gpu.yaml
    target: {kind: Deployment, name: detector|trainer}
  - target: {kind: HorizontalPodAutoscaler, name: detector}
    patch: |-
      - {op: replace, path: /spec/maxReplicas, value: 4}
