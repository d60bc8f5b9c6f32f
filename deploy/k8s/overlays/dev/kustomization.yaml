# For a cluster on one machine. Traffic between the pods is in clear.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kenward
resources:
  - ../../base
  - kafka.yaml
  - postgres.yaml
  - network.yaml
configMapGenerator:
  - name: kenward-settings
    behavior: merge
    envs: [settings.env]
    literals: [KENWARD_TRUSTED_PROXIES=10.244.0.0/16]  # the pods of kind and minikube
  - name: kafka
    envs: [kafka.env]
images:
  - {name: kenward-collector, newTag: dev}
  - {name: kenward-detector, newTag: dev}
  - {name: kenward-policy, newTag: dev}
  - {name: kenward-trainer, newTag: dev}
patches:
  - target: {kind: HorizontalPodAutoscaler}
    patch: |-
      - {op: replace, path: /spec/minReplicas, value: 1}
      - {op: replace, path: /spec/maxReplicas, value: 1}
  - target: {kind: Deployment|StatefulSet, labelSelector: app.kubernetes.io/name=kenward}
    patch: |-
      - {op: replace, path: /spec/template/spec/containers/0/resources/requests, value: {cpu: 100m, memory: 256Mi}}
