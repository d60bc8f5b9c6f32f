"""Kenward's codes in an operator's words."""

from ...v1 import detector_pb2
from ..rule.terms import Effect, Reason
from ..sessions.standing import StepUp
from ..sessions.trust import TrustReason

EFFECTS = {Effect.ALLOW: "Allowed", Effect.DENY: "Denied", Effect.STEP_UP: "Step-up", Effect.RENEW: "Renew"}

REASONS = {
    Reason.CLEARED: "The subject's clearance covers the label, and the browser was trusted enough.",
    Reason.STEP_UP_SHADOWED: "The browser was not trusted enough. Only shadow mode let the request through.",
    Reason.ABOVE_CEILING: "The subject is cleared for this, but the label is above what such a browser may open.",
    Reason.NO_IDENTITY: "The subject held no identity, or was not known.",
    Reason.UNKNOWN_IDENTITY: "The subject held an identity that the policy did not have.",
    Reason.UNKNOWN_ACTION: "The policy had no such action.",
    Reason.NOT_PERMITTED: "An identity of the subject did not permit this action on this type.",
    Reason.NO_LABEL: "The resource had no label, which closes it to everyone.",
    Reason.UNKNOWN_LABEL: "The label names a level or a compartment that the policy did not have.",
    Reason.UNKNOWN_CLEARANCE: "The policy did not know the clearance, or it had dropped below the session's label.",
    Reason.CLEARANCE_TOO_LOW: "The clearance has a lower level than the label, or lacks one of its compartments.",
    Reason.WRITE_DOWN: "The policy forbids altering a resource whose label is below the clearance.",
    Reason.IDENTITY_NOT_CHOSEN: "Altering takes a session under one identity, and this one had several.",
    Reason.LABEL_NOT_FROM_APP: "The app passed a label for a type whose labels Kenward stores.",
    Reason.NO_ROUTE: "No route in the policy matched the path that the proxy asked about.",
    Reason.AMBIGUOUS_PATH: "The path that the proxy asked about could be read in more than one way.",
    Reason.REQUEST_TOO_LONG: "The action and the resource were over 16 kB.",
    Reason.SUBJECT_REVOKED: "The subject was revoked.",
    Reason.REPLICA_STALE: "The replica could not confirm that it was current, so it allowed nothing.",
    Reason.REVISION_NOT_REACHED: "The replica had not reached the revision that the check needed.",
    Reason.TOKEN_INVALID: "The token was forged, or signed by a revoked key.",
    Reason.OTHER_SUBJECT: "The token was another subject's.",
    Reason.OTHER_APP: "The token was another app's.",
    Reason.SESSION_ENDED: "The token's session had been ended.",
    Reason.SESSION_EXPIRED: "The token's session had run out.",
    Reason.NO_TOKEN: "The request had no token, as is usual just after a login.",
    Reason.TOKEN_EXPIRED: "The token had expired. The browser that holds the key renews it silently.",
    Reason.TOKEN_NOT_FRESH: "The token was older than the policy allows for this label.",
    Reason.TOKEN_SUPERSEDED: "The session had shown another fingerprint since the token was issued.",
    Reason.OTHER_LOGIN: "The token was issued under another login.",
    Reason.OTHER_NETWORK: "The token was issued to another network: the user moved, or the cookie was copied.",
    Reason.OTHER_USER_AGENT: "The token was issued to another user agent: an update, or a copied cookie.",
}

TRUST_REASONS = {
    TrustReason.ENROLLED_KEY: "It proved the key of an enrolled browser.",
    TrustReason.RESEMBLES_ENROLLED: "No enrolled key, but it matches one of the subject's browsers.",
    TrustReason.NOT_ENROLLED: "No enrolled key, and it matches none of the subject's browsers.",
    TrustReason.VERDICT_STANDS: "A verdict stands against it, or against the browser that it matches.",
    TrustReason.BROWSER_REVOKED: "It was revoked.",
    TrustReason.FINGERPRINT_UNJUDGED: "An enrolled key, with a fingerprint that is withheld, unjudged or much changed.",
    TrustReason.NO_SESSION: "The check had no usable token.",
}

STEP_UPS = {
    StepUp.STRONG_LOGIN: "a strong login",
    StepUp.ENROLMENT_CODE: "an enrolment code",
    StepUp.APPROVAL: "approval",
}

# Each with its tone.
LIKENESSES = {
    detector_pb2.LIKENESS_MATCH: ("Match", "good"),
    detector_pb2.LIKENESS_PLAUSIBLE: ("Plausible", "warn"),
    detector_pb2.LIKENESS_CONTRADICTION: ("Contradiction", "bad"),
    detector_pb2.LIKENESS_WITHHELD: ("Withheld", "warn"),
}
