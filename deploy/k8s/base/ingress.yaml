# The collector alone faces browsers, on the app's own host, since cookies and keys belong to an origin.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: collector
spec:
  rules:
    - host: localhost
      http:
        paths:
          - path: /kenward/
            pathType: Prefix
            backend:
              service: {name: collector, port: {name: http}}
