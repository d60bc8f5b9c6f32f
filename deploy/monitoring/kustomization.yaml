# The dashboards, labelled for Grafana's sidecar.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: kenward-dashboards
    # The sidecar puts every dashboard of the cluster in one folder, by these names.
    files:
      - kenward-access.json=dashboards/access.json
      - kenward-latency.json=dashboards/latency.json
      - kenward-models.json=dashboards/models.json
      - kenward-pipeline.json=dashboards/pipeline.json
    options:
      disableNameSuffixHash: true
      labels: {grafana_dashboard: "1"}
