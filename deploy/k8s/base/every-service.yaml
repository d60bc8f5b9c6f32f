apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      # Longer than the pause below, the calls in flight and KENWARD_DRAIN_SECONDS together.
      terminationGracePeriodSeconds: 90
      containers:
        - name: kenward
          ports:
            - {name: ops, containerPort: 8409}
          startupProbe:
            httpGet: {path: /healthz, port: ops}
            periodSeconds: 2
            failureThreshold: 60
          # Patient, since loading torch holds up the event loop.
          livenessProbe:
            httpGet: {path: /healthz, port: ops}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: ops}
            periodSeconds: 3
            timeoutSeconds: 2
          lifecycle:
            # Callers learn that the pod is going before it stops listening.
            preStop: {sleep: {seconds: 5}}
