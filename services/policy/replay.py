"""Decides recent requests again, under the policy in force and under another."""

from collections import Counter

from ..v1.admin_pb2 import Difference, DiffPolicyResponse
from .audit.lookup import AuditReader, Search
from .rule.decide import decide
from .rule.policy import Policy
from .rule.terms import Trust
from .state.memory import State

MOST_REPLAYED, MOST_LISTED = 200_000, 5000


async def replay(audit: AuditReader, state: State, candidate: Policy, since_ms: int) -> DiffPolicyResponse:
    """By the five steps, with today's grants, and the trust and the label of the time."""
    policies, replayed = (state.policy, candidate), 0
    differences: Counter[tuple[str, str, str, str, int, int, int]] = Counter()
    async for entry in audit.all(Search(changes=False, since_ms=since_ms)):
        if replayed == MOST_REPLAYED:
            break
        asked, subject = entry.record.decision, state.subjects_by_pseudonym.get(entry.record.pseudonym)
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
