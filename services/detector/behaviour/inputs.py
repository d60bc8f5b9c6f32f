"""Turns windows and decisions into events."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...common.accesses import Access, usage_key
from ...common.errors import Cause, Refusal
from ...common.observations import SignedObservation
from ...common.verdicts import is_id
from ...common.windows import WIDTHS
from ...learning.behaviour.terms import Events, Input
from ...v1.audit_pb2 import AuditBatch, AuditRecord
from ...v1.events_pb2 import Verdict
from ...v1.types_pb2 import EFFECT_ALLOW, TRUST_TRUSTED


class Use(NamedTuple):
    """Some input from one browser, and how that browser stood."""

    pseudonym: str
    # Its key's thumbprint for a window. Decisions name it only by a tag, so its usage is followed apart.
    browser: str
    trusted: bool
    step_up_ms: int
    time_ms: int
    events: dict[Input, Events]
    # Addressed, for an alarm to fill in.
    verdict: Verdict


class Decisions(NamedTuple):
    """Those of one message that were made for a session."""

    writer: str
    last_sequence: int
    by_sequence: list[tuple[int, AuditRecord]]


def window_use(signed: SignedObservation) -> Use:
    """Times start from the end of the window before."""
    source, events = signed.source, {}
    for name, width in WIDTHS.items():
        if len(rows := np.array(getattr(signed.window, name), np.float64).reshape(-1, width)):
            steps = [0] if name == Input.KEYS else [0, 2, 3]
            rows[:, steps] = rows[:, steps].cumsum(axis=0)
            if name == Input.TOUCH:
                rows[:, 4] /= 100
            events[Input(name)] = rows
    verdict = Verdict(
        observation_id=signed.id,
        pseudonym=source.pseudonym,
        browser_id=source.browser_id,
        step_up_revision=source.step_up_revision,
    )
    return Use(
        source.pseudonym, source.browser_id, source.trusted, source.step_up_ms, signed.received_ms, events, verdict
    )


async def read_decisions(value: bytes) -> Decisions:
    batch = AuditBatch.FromString(value)
    records = enumerate(map(AuditRecord.FromString, batch.records), batch.first_sequence)
    tagged = [(sequence, record) for sequence, record in records if record.decision.browser_tag]
    names = {batch.writer, *(name for _, one in tagged for name in (one.pseudonym, one.decision.browser_tag))}
    if not all(map(is_id, names)) or batch.first_sequence > 2**62:
        raise Refusal(Cause.INVALID_ARGUMENT, "these are not audit records")
    return Decisions(batch.writer, batch.first_sequence + len(batch.records) - 1, tagged)


def decision_uses(records: Sequence[AuditRecord]) -> Iterator[Use]:
    groups = defaultdict[tuple[str, str, bool, int], list[AuditRecord]](list)
    for record in sorted(records, key=lambda record: record.time_ms):
        asked = record.decision
        groups[record.pseudonym, asked.browser_tag, asked.trust == TRUST_TRUSTED, asked.step_up_ms].append(record)
    for (pseudonym, tag, trusted, step_up_ms), own in groups.items():
        verdict = Verdict(pseudonym=pseudonym, browser_tag=tag, revision=own[-1].revision)
        events = np.array(list(map(_access, own)), np.float64)
        yield Use(pseudonym, tag, trusted, step_up_ms, own[-1].time_ms, {Input.USAGE: events}, verdict)


def _access(record: AuditRecord) -> tuple[int, int, int, int]:
    asked = record.decision
    kind, access = asked.resource_type, Access.ALLOWED if asked.effect == EFFECT_ALLOW else Access.DENIED
    return record.time_ms, usage_key(kind, asked.resource_id), usage_key(kind, asked.action), access
