"""Finds, among a subject's changes, what a decision's trust rested on."""

from collections.abc import AsyncIterator
from dataclasses import replace
from typing import NamedTuple

from ...common.clock import MINUTE
from ...v1.audit_pb2 import ChangeStep
from ..audit.lookup import AuditReader, Entry, Place, Search
from ..sessions.trust import TrustReason

_PAGE, _MOST_PAGES = 100, 20
# The change may have been dated by another replica's clock. Revisions give the real order.
_CLOCK_MARGIN_MS = 5 * MINUTE


class Ground(NamedTuple):
    entry: Entry
    step: ChangeStep


async def grounds_of(audit: AuditReader, decided: Entry) -> list[Ground] | None:
    """The verdict that stood, if one did, and the session's latest judgement or step-up. None if out of reach."""
    decision = decided.record.decision
    if not decision.session_id:
        return []
    lowered = decision.trust_reason == TrustReason.VERDICT_STANDS
    standing: dict[str, Ground] = {}  # each browser's latest verdict or step-up
    latest: list[Ground] = []
    opened = False
    async for ground in _earlier_steps(audit, decided):
        operation, details = ground.step.operation, ground.step.details
        if operation in ("verdict", "step_up"):
            standing.setdefault(details["browser_id"], ground)
        if details.get("session_id") == decision.session_id:
            opened |= operation == "open_session"
            if operation in ("judge_fingerprint", "step_up") and not latest:
                latest = [ground]
        if not (latest or opened):
            continue
        if not lowered:
            return latest
        # A verdict also lowers the browsers that resemble its own.
        compared = [one.browser_id for found in latest for one in found.step.assessment.comparisons]
        for browser_id in (decision.browser_id, *compared):
            if (verdict := standing.get(browser_id)) and verdict.step.operation == "verdict":
                return [verdict, *(one for one in latest if one.step.assessment != verdict.step.assessment)]
    return latest or None


async def _earlier_steps(audit: AuditReader, decided: Entry) -> AsyncIterator[Ground]:
    """Newest first."""
    before = Place(decided.place.time_ms + _CLOCK_MARGIN_MS, "", 0)
    search = Search(changes=True, pseudonym=decided.record.pseudonym, before=before)
    for _ in range(_MOST_PAGES):
        entries, rest = await audit.page(search, _PAGE)
        for entry in entries:
            if entry.record.revision <= decided.record.revision:
                for step in reversed(entry.record.change.steps):
                    yield Ground(entry, step)
        if rest is None:
            return
        search = replace(search, before=rest)
