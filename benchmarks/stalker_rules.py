"""FP-Stalker's rule-based linking (Vastel et al. 2018), written from its description, as the peer."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from rapidfuzz.distance import Indel

from .population import Browser, name_of


class Seen(NamedTuple):
    """The simulator has no plugins, flags or Accept headers: today's browsers of one family agree on them."""

    fixed: tuple[object, ...]
    version: int
    may_drift: tuple[str, ...]
    may_change: tuple[int, int]
    # Only an exact match looks at these.
    rest: tuple[object, ...]


def seen(browser: Browser) -> Seen:
    drifting = browser.user_agent, name_of("card", browser.gpu), name_of("language", browser.language)
    rest = browser.fonts, browser.audio, browser.cores, browser.memory, browser.depth
    return Seen((browser.platform, browser.canvas), browser.version, drifting, (browser.screen, browser.timezone), rest)


class Stalker:
    """It keeps each id's last two fingerprints."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[Seen, ...]] = {}
        self._by_fixed: defaultdict[object, set[str]] = defaultdict(set)

    def keep(self, link_id: str, new: Seen) -> str:
        self._kept[link_id] = (*self._kept.get(link_id, ())[-1:], new)
        self._by_fixed[new.fixed].add(link_id)
        return link_id

    def scan(self, new: Seen) -> str | None:
        """As published."""
        return _choose(self._kept.items(), new)

    def look_up(self, new: Seen) -> str | None:
        """The same answer, through an index of what the rules require to be equal."""
        return _choose(((one, self._kept[one]) for one in self._by_fixed[new.fixed]), new)


def _choose(known: Iterable[tuple[str, tuple[Seen, ...]]], new: Seen) -> str | None:
    exact, candidates = set(), set()
    for link_id, kept in known:
        for old in kept:
            if old.fixed != new.fixed or old.version > new.version:
                continue
            if old == new:
                exact.add(link_id)
            elif _is_near(old, new):
                candidates.add(link_id)
    found = exact or candidates
    return found.pop() if len(found) == 1 else None


def _is_near(old: Seen, new: Seen) -> bool:
    drifted = [(one, other) for one, other in zip(old.may_drift, new.may_drift, strict=True) if one != other]
    return (
        len(drifted) <= 2
        and sum(one != other for one, other in zip(old.may_change, new.may_change, strict=True)) <= 1
        and all(Indel.normalized_similarity(*pair) >= 0.75 for pair in drifted)
    )
