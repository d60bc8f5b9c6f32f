apiVersion: apps/v1
kind: Deployment
metadata:
  name: collector
spec:
  selector:
    matchLabels: &labels {app.kubernetes.io/component: collector}
  template:
    metadata:
      labels: *labels
    spec:
      topologySpreadConstraints:
        - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: *labels}}
        - {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: *labels}}
      containers:
        - name: kenward
          image: kenward-collector
          command: [kenward, serve, collector]
          envFrom:
            - configMapRef: {name: kenward-settings}
            - configMapRef: {name: kenward-site}
            - secretRef: {name: kenward-collector}
          ports:
            - {name: http, containerPort: 8400}
          resources:
            requests: {cpu: 500m, memory: 192Mi}
            limits: {memory: 512Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: collector
  labels: {app.kubernetes.io/component: collector}
spec:
  selector: {app.kubernetes.io/component: collector}
  ports:
    - {name: http, port: 8400}
    - {name: ops, port: 8409}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: collector
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: collector}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: collector
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: collector}
