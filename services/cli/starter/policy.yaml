# Lowest first.
levels: [public, internal, confidential, secret]
compartments: [finance, people]

# Each action either observes or alters.
actions: {read: observe, write: alter}

# Each identity has a default clearance, and actions on resource types.
identities:
  employee:
    clearance: internal
    permissions:
      document: [read]
  analyst:
    clearance: confidential:finance
    permissions:
      document: [read, write]

# The most that a browser may open until it is trusted: a label, or null for nothing.
# One phishing page can take both a password and a fingerprint, so raise `familiar` with care.
ceilings: {unknown: public, familiar: public}

# From this level up, a token is at most this many seconds old.
fresh: {confidential: 20}

# The findings that lower a browser until it steps up. Add `automation` unless you run browser tests here.
verdicts: [copied_profile, spoofed, tampering, many_accounts, behaviour, abnormal_access]

# The app passes these types' labels with each check. Kenward stores the labels of all others.
labels_from_app: [document]
