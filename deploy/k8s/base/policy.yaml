apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: policy
spec:
  serviceName: policy
  podManagementPolicy: Parallel
  # A replica that could not ship its outbox leaves audit records here, so only an operator deletes a volume.
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Retain}
  volumeClaimTemplates:
    - metadata: {name: outbox}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 4Gi}  # KENWARD_OUTBOX_MEGABYTES, with room for SQLite's own
  selector:
    matchLabels: &labels {app.kubernetes.io/component: policy}
  template:
    metadata:
      labels: *labels
    spec:
      topologySpreadConstraints:
        - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: *labels}}
        - {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: *labels}}
      containers:
        - name: kenward
          image: kenward-policy
          command: [kenward, serve, policy]
          envFrom:
            - configMapRef: {name: kenward-settings}
            - configMapRef: {name: kenward-site}
            - secretRef: {name: kenward-policy}
          ports:
            - {name: grpc, containerPort: 8401}
            - {name: http, containerPort: 8404}
            - {name: console, containerPort: 8405}
          resources:
            requests: {cpu: 1, memory: 512Mi}
            limits: {memory: 1Gi}
          env:
            - {name: KENWARD_DATA_DIR, value: /var/lib/kenward}
            - {name: KENWARD_POLICY_FILE, value: /etc/kenward/policy/policy.yaml}
            # For commands run with `kubectl exec`.
            - {name: KENWARD_POLICY_ADDRESS, value: "localhost:8401"}
          volumeMounts:
            - {name: outbox, mountPath: /var/lib/kenward}
            - {name: first-policy, mountPath: /etc/kenward/policy, readOnly: true}
      volumes:
        - name: first-policy
          configMap: {name: kenward-first-policy}
---
# Headless, so that a gRPC client sees every replica and spreads its calls.
apiVersion: v1
kind: Service
metadata:
  name: policy
  labels: {app.kubernetes.io/component: policy}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/component: policy}
  ports:
    - {name: grpc, port: 8401}
    - {name: ops, port: 8409}
---
# For proxies and AuthZEN callers, which want one address.
apiVersion: v1
kind: Service
metadata:
  name: policy-http
  labels: {app.kubernetes.io/component: policy}
spec:
  selector: {app.kubernetes.io/component: policy}
  ports:
    - {name: http, port: 8404}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: policy
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: policy}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}
  behavior:
    # Load can fall while Kafka is down, and a replica removed then would strand its outbox.
    scaleDown: {selectPolicy: Disabled}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: policy
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: policy}
