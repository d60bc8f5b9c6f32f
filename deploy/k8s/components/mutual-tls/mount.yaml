apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      containers:
        - name: kenward
          volumeMounts:
            - {name: tls, mountPath: /etc/kenward/tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: replaced, defaultMode: 288}  # 0440
