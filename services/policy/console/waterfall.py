"""Lays a comparison's evidence out as a waterfall: each bar starts where the one before it ended."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from ...v1.types_pb2 import Evidence

_LEAST_BITS = 0.1
_MOST_AGREEING = 8


class Bar(NamedTuple):
    attribute: str
    level: str
    bits: float
    # In percent of the chart's width.
    start: float
    end: float


class Waterfall(NamedTuple):
    bars: list[Bar]
    total: Bar
    # Those that share the last bar.
    minor: list[Evidence]


def waterfall(evidence: Sequence[Evidence]) -> Waterfall:
    """What speaks for one browser comes first, and then all that speaks against it."""
    heaviest = sorted(evidence, key=lambda one: -abs(one.bits))
    major = [one for one in heaviest if one.bits >= _LEAST_BITS][:_MOST_AGREEING]
    major += [one for one in heaviest if one.bits <= -_LEAST_BITS]
    minor = [one for one in heaviest if one not in major]
    rows = [(one.attribute, one.level, one.bits) for one in major]
    if minor:
        rows.append((f"{len(minor)} more", "", sum(one.bits for one in minor)))
    sums = list(accumulate((bits for _, _, bits in rows), initial=0.0))
    low, span = min(sums), max(sums) - min(sums) or 1
    places = [round(1 + 98 * (value - low) / span, 2) for value in sums]
    bars = [Bar(*row, start, end) for row, start, end in zip(rows, places, places[1:], strict=False)]
    return Waterfall(bars, Bar("Score", "", sums[-1], places[0], places[-1]), minor)
