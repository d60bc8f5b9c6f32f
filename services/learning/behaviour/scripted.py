"""Pointer movement that follows a formula to the pixel, as no hand does for long."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...common.windows import Motion
from .terms import Arrays, Checked, Events

BATCH = 256
# Of the moves in each of two batches in a row.
ALARM_SHARE = 0.5
# Rounding to whole pixels alone leaves 0.29.
_MOST_ERROR = 0.33
# A fast mouse's steps are so small that they are smooth too.
_LEAST_MEAN_MS = 6


class _Shape(NamedTuple):
    """So many moves whose places are a polynomial in their order, and which cover enough ground to tell."""

    moves: int
    degree: int
    least_pixels: int


# A quick line, a curve with easing, and a crawl.
_SHAPES = (_Shape(8, 1, 40), _Shape(20, 5, 120), _Shape(48, 2, 40))


def scripted(habit: Arrays, recent: Arrays, events: Events, may_learn: bool) -> Checked:
    """Has no habit: a script is no more welcome for having run before."""
    moves = np.concatenate([recent.get("moves", np.zeros((0, 3))), moves_in(events)])
    whole = len(moves) // BATCH * BATCH
    shares = np.array([*recent.get("share", [0.0]), *map(exact_share, moves[:whole].reshape(-1, BATCH, 3))])
    worst = np.minimum(shares[1:], shares[:-1]).max(initial=0)
    summary = f"At least {worst:.0%} of {2 * BATCH} pointer moves followed a line or a smooth curve to the pixel."
    return Checked(habit, {"moves": moves[whole:], "share": shares[-1:]}, summary if worst >= ALARM_SHARE else "")


def moves_in(events: Events) -> Events:
    """The time, x and y of each move that has sound numbers."""
    moves = events[events[:, 1] == Motion.MOVE][:, [0, 2, 3]]
    return np.asarray(moves.compress((np.abs(moves) < (2.0**45, 2.0**24, 2.0**24)).all(axis=1), axis=0))


def oblique(steps: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Mouse keys, and a pointer at the screen's edge, go exactly along an axis or a diagonal."""
    x, y = np.abs(steps[:, 0]), np.abs(steps[:, 1])
    return np.asarray((x > 0) & (y > 0) & (x != y))


def exact_share(moves: Events) -> float:
    exact = np.zeros(len(moves), bool)
    for shape in _SHAPES:
        places = np.arange(0, len(moves) - shape.moves + 1, shape.moves // 8)[:, None] + np.arange(shape.moves)
        spans = np.abs(moves[places[:, -1]] - moves[places[:, 0]])
        telling = (np.hypot(spans[:, 1], spans[:, 2]) >= shape.least_pixels) & oblique(spans[:, 1:])
        places = places[telling & (spans[:, 0] >= _LEAST_MEAN_MS * (shape.moves - 1))]
        errors = sum(((moves[places, axis] @ _misfit(shape)) ** 2).mean(axis=1) for axis in (1, 2))
        exact[places[errors <= 2 * _MOST_ERROR**2]] = True
    return float(exact.mean())


@cache
def _misfit(shape: _Shape) -> NDArray[np.float64]:
    """Projects onto what no polynomial of the degree explains."""
    powers = np.vander(np.linspace(-1, 1, shape.moves), shape.degree + 1)
    return np.linalg.qr(powers, "complete").Q[:, shape.degree + 1 :].astype(np.float64)
