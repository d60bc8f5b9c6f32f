# An HTTP filter, before the router. Replace KEY with an API key that has the scope `proxy`.
# The cluster `kenward` is policy's gRPC port. Route /kenward/ to the collector, and disable this filter on that route.
name: envoy.filters.http.ext_authz
typed_config:
  "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
  transport_api_version: V3
  grpc_service:
    envoy_grpc: {cluster_name: kenward}
    initial_metadata: [{key: authorization, value: Bearer KEY}]
    timeout: 5s
  with_request_body: {max_request_bytes: 1000000, allow_partial_message: true, pack_as_bytes: true}
