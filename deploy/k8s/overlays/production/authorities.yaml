# kafka.pem and postgres.pem: who signed those servers' certificates.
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
            - {name: authorities, mountPath: /etc/kenward/authorities, readOnly: true}
      volumes:
        - name: authorities
          configMap: {name: kenward-authorities}
