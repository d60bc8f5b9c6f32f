"""The words that a decision is made of."""

from enum import IntEnum, StrEnum

from ...v1 import types_pb2


class Effect(IntEnum):
    ALLOW = types_pb2.EFFECT_ALLOW
    DENY = types_pb2.EFFECT_DENY
    STEP_UP = types_pb2.EFFECT_STEP_UP
    RENEW = types_pb2.EFFECT_RENEW


class Trust(IntEnum):
    UNKNOWN = types_pb2.TRUST_UNKNOWN
    FAMILIAR = types_pb2.TRUST_FAMILIAR
    TRUSTED = types_pb2.TRUST_TRUSTED


TRUST_BY_NAME = {trust.name.lower(): trust for trust in Trust}
TRUST_NAMES = {trust: name for name, trust in TRUST_BY_NAME.items()}


class Reason(StrEnum):
    # The five steps.
    CLEARED = "cleared"
    NO_IDENTITY = "no_identity"
    UNKNOWN_IDENTITY = "unknown_identity"
    UNKNOWN_ACTION = "unknown_action"
    NOT_PERMITTED = "not_permitted"
    NO_LABEL = "no_label"
    UNKNOWN_LABEL = "unknown_label"
    UNKNOWN_CLEARANCE = "unknown_clearance"
    CLEARANCE_TOO_LOW = "clearance_too_low"
    WRITE_DOWN = "write_down"
    ABOVE_CEILING = "above_ceiling"
    STEP_UP_SHADOWED = "step_up_shadowed"
    # The request and the replica.
    NO_ROUTE = "no_route"
    AMBIGUOUS_PATH = "ambiguous_path"
    REQUEST_TOO_LONG = "request_too_long"
    LABEL_NOT_FROM_APP = "label_not_from_app"
    IDENTITY_NOT_CHOSEN = "identity_not_chosen"
    SUBJECT_REVOKED = "subject_revoked"
    REPLICA_STALE = "replica_stale"
    REVISION_NOT_REACHED = "revision_not_reached"
    # A token that renewal cannot mend.
    TOKEN_INVALID = "token_invalid"
    OTHER_SUBJECT = "other_subject"
    OTHER_APP = "other_app"
    SESSION_ENDED = "session_ended"
    SESSION_EXPIRED = "session_expired"
    # A token that it can.
    NO_TOKEN = "no_token"
    TOKEN_EXPIRED = "token_expired"
    TOKEN_NOT_FRESH = "token_not_fresh"
    TOKEN_SUPERSEDED = "token_superseded"
    OTHER_LOGIN = "other_login"
    OTHER_NETWORK = "other_network"
    OTHER_USER_AGENT = "other_user_agent"
