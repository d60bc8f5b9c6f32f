apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  # An update must not wait for a spare GPU.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  template:
    spec:
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: kenward
          env:
            - {name: KENWARD_DEVICE, value: cuda}
          resources:
            requests: {memory: 3Gi}
            limits: {nvidia.com/gpu: 1, memory: 6Gi}
