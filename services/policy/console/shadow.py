"""The page of what shadow mode would have stopped."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from ...common.clock import DAY
from ..api.arguments import invalid
from ..api.views import is_covered
from ..audit.lookup import Entry, Search
from ..rule.terms import Reason
from .pages import ROWS, Asked, Page

_DAYS = (1, 7, 30)
_MOST_READ = 10_000


@dataclass
class Group:
    count: int = 0
    subjects: set[str] = field(default_factory=set)
    browsers: set[str] = field(default_factory=set)
    trust_reasons: Counter[str] = field(default_factory=Counter)
    latest: Entry | None = None

    def add(self, entry: Entry) -> None:
        decision = entry.record.decision
        self.count += 1
        self.subjects.add(entry.record.pseudonym)
        self.browsers |= {decision.browser_id} - {""}
        self.trust_reasons[decision.trust_reason] += 1
        self.latest = self.latest or entry


async def shadow(asked: Asked) -> Page:
    if (days := asked.number("days") or 7) not in _DAYS:
        raise invalid(f"days must be one of {', '.join(map(str, _DAYS))}")
    search = Search(reason=Reason.STEP_UP_SHADOWED, since_ms=asked.parts.runtime.clock() - days * DAY)
    whole, cut_at = Group(), None
    by_subject: defaultdict[str, Group] = defaultdict(Group)
    by_request: defaultdict[tuple[str, ...], Group] = defaultdict(Group)
    async for entry in asked.parts.audit.all(search, page=100):
        if whole.count == _MOST_READ:
            cut_at = entry.place.time_ms
            break
        one = entry.record.decision
        request = one.app, one.action, one.resource_type, one.label
        for group in whole, by_subject[entry.record.pseudonym], by_request[request]:
            group.add(entry)
    return Page(
        "shadow",
        days=days,
        choices=_DAYS,
        apps=sorted(asked.state.policy.shadow),
        whole=whole,
        cut_at=cut_at,
        uncovered={
            pseudonym
            for pseudonym in by_subject
            if (subject := asked.state.subjects_by_pseudonym.get(pseudonym)) and not is_covered(asked.state, subject.id)
        },
        subjects=sorted(by_subject.values(), key=lambda group: -group.count)[:ROWS],
        requests=sorted(by_request.values(), key=lambda group: -group.count)[:ROWS],
    )
