apiVersion: apps/v1
kind: Deployment
metadata:
  name: trainer
spec:
  replicas: 1
  selector:
    matchLabels: &labels {app.kubernetes.io/component: trainer}
  template:
    metadata:
      labels: *labels
    spec:
      containers:
        - name: kenward
          image: kenward-trainer
          command: [kenward, serve, trainer]
          envFrom:
            - configMapRef: {name: kenward-settings}
            - secretRef: {name: kenward-trainer}
          ports:
            - {name: grpc, containerPort: 8403}
          resources:
            requests: {cpu: 500m, memory: 2Gi}
            limits: {memory: 4Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: trainer
  labels: {app.kubernetes.io/component: trainer}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/component: trainer}
  ports:
    - {name: grpc, port: 8403}
    - {name: ops, port: 8409}
