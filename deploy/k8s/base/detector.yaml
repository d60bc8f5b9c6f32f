apiVersion: apps/v1
kind: Deployment
metadata:
  name: detector
spec:
  selector:
    matchLabels: &labels {app.kubernetes.io/component: detector}
  template:
    metadata:
      labels: *labels
    spec:
      topologySpreadConstraints:
        - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: *labels}}
        - {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: *labels}}
      containers:
        - name: kenward
          image: kenward-detector
          command: [kenward, serve, detector]
          envFrom:
            - configMapRef: {name: kenward-settings}
            - configMapRef: {name: kenward-site}
            - secretRef: {name: kenward-detector}
          ports:
            - {name: grpc, containerPort: 8402}
          resources:
            requests: {cpu: 1, memory: 1Gi}
            limits: {memory: 2Gi}
---
# Headless, so that a gRPC client sees every replica and spreads its calls.
apiVersion: v1
kind: Service
metadata:
  name: detector
  labels: {app.kubernetes.io/component: detector}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/component: detector}
  ports:
    - {name: grpc, port: 8402}
    - {name: ops, port: 8409}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: detector
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: detector}
  minReplicas: 2
  maxReplicas: 12  # KENWARD_KAFKA_PARTITIONS
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: detector
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: detector}
