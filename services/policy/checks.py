"""A check: the visitor, the rule, the token's freshness, and the audit record."""

from functools import cache

from ..common.callers import Caller
from ..common.clock import SECOND
from ..v1.audit_pb2 import AuditRecord, DecisionRecord
from ..v1.types_pb2 import Decision, Resource
from ..v1.types_pb2 import Effect as WireEffect
from ..v1.types_pb2 import Trust as WireTrust
from .parts import Parts
from .rule.decide import Outcome, decide
from .rule.terms import Effect, Reason, Trust
from .visits import Visitor

# What the audit log calls a subject's own browsers.
OWN_BROWSERS = "kenward:browser"


def for_resource(visitor: Visitor, action: str, resource_type: str, label: str | None) -> Outcome:
    if visitor.refusal:
        return visitor.refusal
    policy, session, grants = visitor.state.policy, visitor.session, visitor.grants
    # The session is older than the rule, or than the subject's second identity.
    if policy.no_write_down and action in policy.altering and session and len(grants) > 1:
        return Outcome(Effect.DENY, (Reason.IDENTITY_NOT_CHOSEN,))
    outcome = decide(policy, grants, visitor.trust, action, resource_type, label, session.label if session else "")
    if outcome.effect is Effect.DENY:
        return outcome
    target = policy.lattice.find(label)
    return _if_fresh(visitor, outcome, policy.fresh_seconds.get(target.level) if target else None)


def for_own_browsers(visitor: Visitor) -> Outcome:
    """Guarded like the highest level: a stolen password must not list or revoke the owner's browsers."""
    if visitor.refusal:
        return visitor.refusal
    trusted = visitor.trust is Trust.TRUSTED
    outcome = Outcome(Effect.ALLOW, (Reason.CLEARED,)) if trusted else Outcome(Effect.STEP_UP, (Reason.ABOVE_CEILING,))
    return _if_fresh(visitor, outcome, visitor.state.policy.strictest_fresh_seconds)


def _if_fresh(visitor: Visitor, outcome: Outcome, fresh_seconds: int | None) -> Outcome:
    # Were anything open without a token, dropping the cookie would undo a revoked session or its one identity.
    if visitor.token is None:
        return outcome._replace(effect=Effect.RENEW, reasons=(Reason.NO_TOKEN,))
    if fresh_seconds and visitor.now - visitor.token.issued_ms > fresh_seconds * SECOND:
        return outcome._replace(effect=Effect.RENEW, reasons=(Reason.TOKEN_NOT_FRESH,))
    return outcome


class Recorder:
    """The only maker of a Decision, so that none leaves without its record."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._counter = cache(lambda effect, reason: parts.runtime.metrics.decisions.labels(effect.name, reason))

    async def answer(
        self,
        caller: Caller,
        visitor: Visitor,
        action: str,
        resource: Resource,
        label: str | None,
        outcome: Outcome,
    ) -> Decision:
        visit, state, session = visitor.visit, visitor.state, visitor.session
        effect, trust, revision = (
            WireEffect.ValueType(outcome.effect),
            WireTrust.ValueType(visitor.trust),
            state.revision,
        )
        details = DecisionRecord(
            app=caller.app,
            action=action,
            resource_type=resource.type,
            resource_id=resource.id,
            label=label or "",
            address=visit.address,
            user_agent=visit.user_agent,
            effect=effect,
            reasons=outcome.reasons,
            identity=outcome.identity,
            clearance=outcome.clearance,
            trust=trust,
            trust_reason=visitor.trust_reason,
            session_id=visitor.token.session_id if visitor.token else "",
            policy_revision=state.policy_version.revision,
        )
        if session:
            details.browser_id = session.browser_id
            details.model_version = session.model_version
            if outcome.effect is not Effect.RENEW:
                self._parts.lifetimes.note_activity(session, visitor.now)
        # A name that Kenward has no record of is still kept out of the log.
        pseudonym = (
            visitor.subject.pseudonym if visitor.subject else self._parts.secret.tag("stranger", visit.subject.encode())
        )
        record = AuditRecord(
            time_ms=visitor.now, pseudonym=pseudonym, revision=revision, actor=caller.id, decision=details
        )
        decision_id = await self._parts.outbox.record(record)
        self._counter(outcome.effect, outcome.reasons[0]).inc()
        return Decision(
            id=decision_id,
            effect=effect,
            reasons=outcome.reasons,
            trust=trust,
            revision=revision,
            challenge=visitor.challenge,
        )
