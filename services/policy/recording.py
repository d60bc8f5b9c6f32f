"""Turns an outcome into a Decision, which gets its id only once its audit record is stored."""

import asyncio
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from ..common.callers import Caller
from ..v1.audit_pb2 import AuditRecord, DecisionRecord
from ..v1.types_pb2 import Decision, Resource
from ..v1.types_pb2 import Effect as WireEffect
from ..v1.types_pb2 import Trust as WireTrust
from .audit.sealing import stranger
from .checks import LONGEST_REQUEST, for_request
from .parts import Parts
from .rule.decide import Outcome
from .rule.terms import Effect
from .visits import Visitor

MOST_IN_A_BATCH = 1000


class Pending(NamedTuple):
    """It must not leave but through `recorded`."""

    decision: Decision
    stored: asyncio.Future[str]


async def recorded(pending: Iterable[Pending]) -> list[Decision]:
    decisions = []
    for decision, stored in pending:
        decision.id = await stored
        decisions.append(decision)
    return decisions


class Recorder:
    """The only maker of a Decision, so that none leaves without its record."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._watching = parts.runtime.settings.behaviour != "never"
        self._counter = cache(lambda effect, reason: parts.runtime.metrics.decisions.labels(effect.name, reason))

    def check(self, caller: Caller, visitor: Visitor, action: str, resource: Resource) -> Pending:
        """Every way in comes through here."""
        return self._begin(caller, visitor, action, resource, *for_request(visitor, action, resource))

    async def answer(
        self, caller: Caller, visitor: Visitor, action: str, resource: Resource, label: str | None, outcome: Outcome
    ) -> Decision:
        return (await recorded([self._begin(caller, visitor, action, resource, label, outcome)]))[0]

    def _begin(
        self,
        caller: Caller,
        visitor: Visitor,
        action: str,
        resource: Resource,
        label: str | None,
        outcome: Outcome,
    ) -> Pending:
        visit, state, session = visitor.visit, visitor.state, visitor.session
        effect, trust, revision = (
            WireEffect.ValueType(outcome.effect),
            WireTrust.ValueType(visitor.trust),
            state.revision,
        )
        details = DecisionRecord(
            app=caller.app,
            action=action[:LONGEST_REQUEST],
            resource_type=resource.type[:LONGEST_REQUEST],
            resource_id=resource.id[:LONGEST_REQUEST],
            label=(label or "")[:LONGEST_REQUEST],
            effect=effect,
            reasons=outcome.reasons,
            identity=outcome.identity,
            clearance=outcome.clearance,
            trust=trust,
            trust_reason=visitor.trust_reason,
            policy_revision=state.policy_version.revision,
        )
        if session:
            details.model_version = session.model_version
            if outcome.effect is not Effect.RENEW:
                self._parts.lifetimes.note_activity(session, visitor.now)
        owner = visitor.subject or stranger(state.token_keys[max(state.token_keys)])
        browser = state.browsers_of(session.subject).get(session.browser_id) if session else None
        if self._watching and session and outcome.effect in (Effect.ALLOW, Effect.DENY):
            details.browser_tag = self._parts.sealer.browser_tag(owner.salt, session.browser_id)
            details.step_up_ms = browser.step_up_ms if browser else 0
        sealed = self._parts.sealer.visit(
            owner.salt,
            visit.address[:64],
            visit.user_agent[:1024],
            visitor.token.session_id if visitor.token else "",
            session.browser_id if session else "",
            visitor.group_identities,
            browser.verdict if browser else "",
        )
        record = AuditRecord(
            time_ms=visitor.now,
            pseudonym=owner.pseudonym,
            revision=revision,
            actor=caller.id,
            decision=details,
            sealed=sealed,
        )
        stored = self._parts.outbox.record(record)
        self._counter(outcome.effect, outcome.reasons[0]).inc()
        decision = Decision(
            effect=effect,
            reasons=outcome.reasons,
            trust=trust,
            revision=revision,
            challenge=visitor.challenge,
        )
        return Pending(decision, stored)
