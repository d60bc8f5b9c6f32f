"""The rule. Every way in ends here."""

from collections.abc import Mapping
from typing import NamedTuple

from ...common.labels import Label
from .policy import Policy
from .terms import Effect, Reason, Trust

# The identities that a subject holds, each with its clearance override or None.
Grants = Mapping[str, str | None]


class Outcome(NamedTuple):
    effect: Effect
    reasons: tuple[Reason, ...]
    identity: str = ""
    clearance: str = ""


def decide(
    policy: Policy,
    grants: Grants,
    trust: Trust,
    action: str,
    resource_type: str,
    label: str | None,
    session_label: str = "",
) -> Outcome:
    """Tries each identity on its own, never a mix of two, and gives the best effect.

    `session_label` is the lower label that a session was opened at; it stands in for the clearance.
    """
    if action not in policy.actions:
        return Outcome(Effect.DENY, (Reason.UNKNOWN_ACTION,))
    target = policy.lattice.find(label) if label else None
    denials: dict[Reason, None] = {}
    nearest = "", ""
    for name, override in grants.items():
        identity = policy.identities.get(name)
        if identity is None:
            denial = Reason.UNKNOWN_IDENTITY
        elif action not in identity.permissions.get(resource_type, ()):
            denial = Reason.NOT_PERMITTED
        elif target is None:
            denial = Reason.UNKNOWN_LABEL if label else Reason.NO_LABEL
        elif (clearance := clearance_of(policy, name, override, session_label)) is None:
            denial = Reason.UNKNOWN_CLEARANCE
        elif not clearance.dominates(target):
            denial, nearest = Reason.CLEARANCE_TOO_LOW, (name, clearance.text)
        elif policy.no_write_down and action in policy.altering and target != clearance:
            denial, nearest = Reason.WRITE_DOWN, (name, clearance.text)
        # The ceiling is the same for every identity, so the first to get this far has the best effect.
        elif trust is Trust.TRUSTED or ((ceiling := policy.ceilings.get(trust)) and ceiling.dominates(target)):
            return Outcome(Effect.ALLOW, (Reason.CLEARED,), name, clearance.text)
        else:
            return Outcome(Effect.STEP_UP, (Reason.ABOVE_CEILING,), name, clearance.text)
        denials[denial] = None
    return Outcome(Effect.DENY, tuple(denials) or (Reason.NO_IDENTITY,), *nearest)


def clearance_of(policy: Policy, identity: str, override: str | None, session_label: str = "") -> Label | None:
    """None if the policy no longer knows it, or if it has dropped below the session's label."""
    if identity not in policy.identities:
        return None
    clearance = policy.identities[identity].clearance if override is None else policy.lattice.find(override)
    if clearance is None or not session_label:
        return clearance
    lower = policy.lattice.find(session_label)
    return lower if lower and clearance.dominates(lower) else None
