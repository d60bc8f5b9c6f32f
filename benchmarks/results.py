"""One row of build/bench/results.json."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

ROUNDS = 5


@dataclass(frozen=True)
class Result:
    name: str
    unit: str
    ours: float
    peer: float | None = None
    peer_name: str | None = None
    ratio: float | None = None  # above 1 when ours is better


def against(name: str, unit: str, ours: float, peer: float, peer_name: str) -> Result:
    """Of a cost, where less is better."""
    return Result(name, unit, round(ours, 2), round(peer, 2), peer_name, round(peer / ours, 2))


def latencies(name: str, seconds: Sequence[float]) -> list[Result]:
    cuts = statistics.quantiles(seconds, n=100, method="inclusive")
    return [Result(f"{name}_p{rank}", "ms", round(cuts[rank - 1] * 1000, 1)) for rank in (50, 99)]
