levels: [public, internal, confidential, secret]
compartments: [finance, people]
actions: {read: observe, write: alter}

identities:
  director:
    clearance: "secret:finance,people"
    permissions: {document: [read, write]}
  analyst:
    clearance: "confidential:finance"
    permissions: {document: [read, write]}
  intern:
    clearance: internal
    permissions: {document: [read]}

# `familiar` is raised here to show it. One phishing page can take both a password and a fingerprint, so
# the starter policy keeps it at `public`.
ceilings: {unknown: public, familiar: internal}

fresh: {confidential: 20}
