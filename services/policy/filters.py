"""The labels that a session may see, found by asking the rule itself."""

from itertools import chain
from typing import NamedTuple

from ..common.labels import Label
from .checks import for_resource
from .rule.decide import Outcome, clearance_of
from .rule.terms import Effect, Reason, Trust
from .visits import Visitor

# RENEW comes first, or the app would show a list that is short for no good reason.
_TELLING_FIRST = (Effect.RENEW, Effect.ALLOW, Effect.STEP_UP, Effect.DENY)


class Filtered(NamedTuple):
    outcome: Outcome
    # Each allows every label that it dominates or, with `exact`, only itself.
    bounds: list[Label]
    exact: bool
    more_after_step_up: bool


def for_filter(visitor: Visitor, action: str, resource_type: str) -> Filtered:
    policy, session = visitor.state.policy, visitor.session
    exact = policy.no_write_down and action in policy.altering
    if visitor.refusal or resource_type not in policy.labels_from_app:
        return Filtered(visitor.refusal or Outcome(Effect.DENY, (Reason.LABEL_NOT_FROM_APP,)), [], exact, False)
    ceiling = None if visitor.trust is Trust.TRUSTED or visitor.shadowed else policy.ceilings.get(visitor.trust)
    outcomes: list[Outcome] = []
    bounds: dict[Label, None] = {}
    for identity, override in visitor.grants.items():
        if (clearance := clearance_of(policy, identity, override, session.label if session else "")) is None:
            continue
        # The rule allows whatever an allowed label dominates, so the highest that it allows is the bound.
        compartments = clearance.compartments & (ceiling.compartments if ceiling else -1)
        lower = (policy.lattice.label(level, compartments) for level in range(clearance.level, -1, -1) if not exact)
        for label in chain([clearance], lower):
            outcomes.append(outcome := for_resource(visitor, action, resource_type, label.text))
            if outcome.effect is Effect.ALLOW:
                bounds[label] = None
            if outcome.effect in (Effect.ALLOW, Effect.DENY):
                break
    outcomes = outcomes or [for_resource(visitor, action, resource_type, None)]
    telling = min(outcomes, key=lambda outcome: _TELLING_FIRST.index(outcome.effect))
    return Filtered(telling, list(bounds), exact, any(one.effect is Effect.STEP_UP for one in outcomes))
