"""Input that the subject has given before, step for step. The habit holds only hashes of short runs of it."""

import numpy as np
from numpy.typing import NDArray

from ...common.windows import WIDTHS
from .scripted import moves_in, oblique
from .terms import Arrays, Checked, Events

# The steps in a run. Runs start at every step, so it does not matter where a recording is cut.
_RUN = 8
# Of a run's steps. Key repeat, a slow drift and a coarse clock have fewer, and recur by chance.
_LEAST_VARIED = 7
_KEY_GRID_MS = 20
# One run of movement in so many is kept, chosen by its hash.
_ONE_IN = 8
_MOST_MARKS = 8192
ALARM_MARKS, _AMONG = 10, 96
_PAUSE_MS = 300

_Codes = NDArray[np.uint64]


def replayed(habit: Arrays, recent: Arrays, events: Events, may_learn: bool) -> Checked:
    kind = next(name for name, width in WIDTHS.items() if width == events.shape[1])
    typed = kind == "keys"
    fresh = events[(np.abs(events) < 2.0**45).all(axis=1)] if typed else moves_in(events)
    rows = np.concatenate([recent.get(kind, fresh[:0]), fresh])
    marks = _marks(_key_codes(rows), 1) if typed else _marks(_move_codes(rows), _ONE_IN)
    memory = habit.get(kind, marks[:0])
    known = np.isin(marks, memory, kind="sort")
    hits = np.append(recent.get(f"{kind} hits", known[:0]), known)
    totals = np.cumsum(np.append(np.zeros(_AMONG, int), hits))
    most = (totals[_AMONG:] - totals[:-_AMONG])[len(hits) - len(known) :].max(initial=0)
    summary = ""
    if most >= ALARM_MARKS and known.any():
        what = {"pointer": "pointer movement", "touch": "touch movement", "keys": "key timing"}[kind]
        summary = f"{most} stretches of {what} repeated this subject's earlier input step for step."
    elif may_learn and not known.all():
        habit = {**habit, kind: np.append(memory, marks[~known])[-_MOST_MARKS:]}
    return Checked(habit, {**recent, kind: rows[-_RUN:], f"{kind} hits": hits[-_AMONG:]}, summary)


def _move_codes(moves: Events) -> _Codes:
    """Neither the place on the screen nor the pace counts. Zero is a step that says little."""
    steps = np.round(np.diff(moves, axis=0))
    # After a pause it may be a jump to a button's centre, as voice control makes again and again.
    telling = oblique(steps[:, 1:]) & (steps[:, 0] < _PAUSE_MS)
    return _codes(steps[:, 1], steps[:, 2]) * telling


def _key_codes(keys: Events) -> _Codes:
    # A pause is only a pause, since a replay may be resumed at any time.
    gaps = np.minimum(np.diff(keys[:, 0]), 1000)
    return _codes(gaps // _KEY_GRID_MS * 4 + keys[1:, 1], keys[1:, 2] // _KEY_GRID_MS)


def _codes(first: NDArray[np.float64], second: NDArray[np.float64]) -> _Codes:
    return (first.astype(np.int64) * 65_537 + second.astype(np.int64)).astype(np.uint64)


def _marks(codes: _Codes, one_in: int) -> NDArray[np.uint32]:
    runs = codes[np.arange(len(codes) - _RUN + 1)[:, None] + np.arange(_RUN)]
    hashes = np.zeros(len(runs), np.uint64)
    for column in runs.T:
        hashes = (hashes ^ (hashes >> 29) ^ column) * np.uint64(0x9E3779B97F4A7C15)
    marks = (hashes >> 32).astype(np.uint32)
    chosen = marks % one_in == 0
    varied = np.count_nonzero(np.diff(np.sort(runs[chosen]), prepend=np.uint64(0)), axis=1) >= _LEAST_VARIED
    return np.asarray(marks[chosen].compress(varied))
