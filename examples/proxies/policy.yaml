levels: [public, internal, secret]
actions: {read: observe, write: alter}
identities:
  employee:
    clearance: internal
    permissions: {page: [read], report: [read]}
  director:
    clearance: secret
    permissions: {page: [read, write], report: [read]}
ceilings: {unknown: public, familiar: public}
fresh: {secret: 20}
labels_from_app: [page]

oidc:
  issuer: https://login.example.com
  audience: reports
  groups: {staff: employee, board: director}
  strong_amr: [mfa]

routes:
  # Its label is stored: kenward resources label report ID LABEL
  - method: GET
    path: /reports/{id}.html
    action: read
    type: report
  - {method: GET, path: /board/**, action: read, type: page, label: secret}
  - {method: POST, path: /board/minutes, action: write, type: page, label: secret}
  - {method: GET, path: /*, action: read, type: page, label: public}
