# Run with: kenward policy test policy.yaml policy.test.yaml
- name: an analyst reads finance documents from a trusted browser
  identities: [analyst]
  trust: trusted
  action: read
  type: document
  label: confidential:finance
  effect: ALLOW

- name: a password alone opens nothing graded
  identities: [analyst]
  trust: unknown
  action: read
  type: document
  label: internal
  effect: STEP_UP

- name: nor does a password with a copied fingerprint
  identities: [analyst]
  trust: familiar
  action: read
  type: document
  label: internal
  effect: STEP_UP

- name: an analyst is not cleared for the people compartment
  identities: [analyst]
  trust: trusted
  action: read
  type: document
  label: confidential:people
  effect: DENY
  reason: clearance_too_low

- name: an employee cannot write
  identities: [employee]
  trust: trusted
  action: write
  type: document
  label: public
  effect: DENY
  reason: not_permitted

- name: a document with no label is closed
  identities: [analyst]
  trust: trusted
  action: read
  type: document
  effect: DENY
  reason: no_label
