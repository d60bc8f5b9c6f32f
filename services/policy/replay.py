"""Decides recent requests again, under the policy in force and under another."""

from collections import Counter
from collections.abc import AsyncIterator

import sqlalchemy as sa

from ..common.store import Database
from ..v1.admin_pb2 import Difference, DiffPolicyResponse
from ..v1.audit_pb2 import AuditRecord
from .audit.log import CHANGES
from .rule.decide import decide
from .rule.policy import Policy
from .rule.terms import Trust
from .state.memory import State
from .tables import audit_records

MOST_REPLAYED, MOST_LISTED = 200_000, 5000
# Few enough that decisions do not wait long for the event loop.
_PAGE = 500


async def replay(database: Database, state: State, candidate: Policy, since_ms: int) -> DiffPolicyResponse:
    """By the five steps, with today's grants, and the trust and the label of the time."""
    policies, replayed = (state.policy, candidate), 0
    differences: Counter[tuple[str, str, str, str, int, int, int]] = Counter()
    async for record in _decisions(database, since_ms):
        asked, subject = record.decision, state.subjects_by_pseudonym.get(record.pseudonym)
        replayed += 1
        if subject is None or subject.revoked:
            continue
        grants = dict.fromkeys(asked.group_identities) | subject.grants
        # A filter's record holds its bounds.
        for label in asked.label.split(" | "):
            question = grants, Trust(asked.trust), asked.action, asked.resource_type, label
            before, after = (decide(policy, *question).effect for policy in policies)
            if before is not after:
                differences[subject.id, asked.action, asked.resource_type, label, asked.trust, before, after] += 1
    names = "subject", "action", "resource_type", "label", "trust", "before", "after"
    return DiffPolicyResponse(
        replayed=replayed,
        differences=[
            Difference(**dict(zip(names, key, strict=True)), count=count)  # type: ignore[arg-type]
            for key, count in sorted(differences.most_common(MOST_LISTED))
        ],
        incomplete=replayed >= MOST_REPLAYED or len(differences) > MOST_LISTED,
    )


async def _decisions(database: Database, since_ms: int) -> AsyncIterator[AuditRecord]:
    row = audit_records.c
    key = row.time_ms, row.writer, row.sequence
    recent = sa.select(*key, row.record).where(row.time_ms >= since_ms, row.writer != CHANGES)
    page = first = recent.order_by(*(column.desc() for column in key)).limit(_PAGE)
    for _ in range(MOST_REPLAYED // _PAGE):
        if not (rows := await database.rows(page)):
            return
        for one in rows:
            yield AuditRecord.FromString(one.record)
        page = first.where(row.time_ms <= one.time_ms, sa.tuple_(*key) < tuple(one)[:3])
