# For the file provider. Replace KEY with an API key that has the scope `proxy`.
# Give the entry point `forwardedHeaders.trustedIPs` for oauth2-proxy.
http:
  routers:
    collector:
      rule: PathPrefix(`/kenward/`)
      service: collector
    app:
      rule: PathPrefix(`/`)
      middlewares: [kenward-key, kenward, kenward-no-key]
      service: app
  middlewares:
    kenward-key:
      headers:
        customRequestHeaders:
          Kenward-Key: KEY
          # Traefik would otherwise pass on a client's own.
          X-Forwarded-Method: ""
          X-Forwarded-Uri: ""
    kenward:
      forwardAuth:
        address: http://127.0.0.1:8404/forward
        trustForwardHeader: true
        authResponseHeaders: [Kenward-Subject, Kenward-Trust, Kenward-Decision]
        preserveLocationHeader: true
        # So that a form survives a renewal. Leave both out on routes for larger uploads.
        forwardBody: true
        maxBodySize: 1000000
    kenward-no-key:
      headers:
        customRequestHeaders:
          Kenward-Key: ""
  services:
    collector:
      loadBalancer:
        servers: [url: "http://127.0.0.1:8400"]
    app:
      loadBalancer:
        servers: [url: "http://127.0.0.1:8000"]
