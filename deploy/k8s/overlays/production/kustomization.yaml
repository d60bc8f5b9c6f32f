# Change every example.com, the proxies' network, and network.yaml.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kenward
resources:
  - ../../base
  - network.yaml
components:
  - ../../components/mutual-tls
  - ../../components/monitoring
configMapGenerator:
  - name: kenward-settings
    behavior: merge
    literals:
      - KENWARD_KAFKA_SERVERS=kafka.example.com:9093
      - KENWARD_KAFKA_CA=/etc/kenward/authorities/kafka.pem
      # The ingress controller's pods. It must hold no address that a browser can have.
      - KENWARD_TRUSTED_PROXIES=10.244.0.0/16
images:
  - {name: kenward-collector, newName: registry.example.com/kenward-collector, newTag: 0.1.0}
  - {name: kenward-detector, newName: registry.example.com/kenward-detector, newTag: 0.1.0}
  - {name: kenward-policy, newName: registry.example.com/kenward-policy, newTag: 0.1.0}
  - {name: kenward-trainer, newName: registry.example.com/kenward-trainer, newTag: 0.1.0}
patches:
  - path: authorities.yaml
    target: {kind: Deployment|StatefulSet|Job}
  - target: {kind: Ingress}
    patch: |-
      - {op: replace, path: /spec/rules/0/host, value: app.example.com}
      - {op: add, path: /spec/tls, value: [{hosts: [app.example.com], secretName: app-tls}]}
