"""Comparison levels: the ways in which two values of one attribute can agree."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Level:
    name: str
    # Given two values from one attribute's readers, whose type only that attribute knows.
    holds: Callable[[Any, Any], bool]
    # How often this is the level between two visits of one browser, and between two browsers.
    m: float
    u: float
    differs: bool = False
    bits: float = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "bits", math.log2(self.m / self.u))


def always(_older: object, _newer: object) -> bool:
    return True


def or_different(*levels: Level) -> tuple[Level, ...]:
    """Closes a list of levels, closest first, with one that takes the remaining probability."""
    m = 1 - sum(level.m for level in levels)
    u = 1 - sum(level.u for level in levels)
    return (*levels, Level("different", always, m, u, differs=True))


def chance(entropy: float) -> float:
    """How often two browsers share a value of an attribute with this many bits of entropy.

    2 ** -entropy would hold only if all values were equally common. Half the entropy gives 0.062 for fonts
    and 0.55 for the system, where FP-Stalker's sample has 0.066 and 0.47.
    """
    return math.pow(2, -entropy / 2)


def overlap(older: frozenset[str], newer: frozenset[str]) -> bool:
    return not older.isdisjoint(newer)


def mostly_shared(older: frozenset[str], newer: frozenset[str]) -> bool:
    shared, changed = len(older & newer), len(older ^ newer)
    # A ratio alone would take one font added to a short list for another machine.
    few_added_or_removed = changed <= 3 and shared == min(len(older), len(newer))
    return few_added_or_removed or shared >= 0.7 * (shared + changed)


def within_rounding(older: tuple[float, ...], newer: tuple[float, ...]) -> bool:
    # Text is laid out on device pixels, so its width moves a little with the zoom.
    return all(math.isclose(a, b, rel_tol=0.01) for a, b in zip(older, newer, strict=True))


def same_version(older: tuple[float, ...], newer: tuple[float, ...]) -> bool:
    """Each is a family and a major version. The versions of two families say nothing."""
    return older[0] != newer[0] or older == newer
