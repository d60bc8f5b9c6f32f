"""Far more distinct resources than the subject's habit, read or refused. Each check has a habit of its own."""

from typing import NamedTuple

import numpy as np

from ...common.accesses import Access
from .terms import Arrays, Checked, Events
from .usage_windows import WINDOW_MINUTES, sound

_WINDOW_MS = WINDOW_MINUTES * 60_000
# Periods of ten minutes with a decision in them, before there is an opinion.
ENOUGH_PERIODS = 12
_TIMES_HABIT = 3
# For each day of use.
_MOST_GROWTH, _FADE = 1.15, 0.99
_MOST_KEYS = 1024


class _Habit(NamedTuple):
    # The most in a window. Today's peak joins it tomorrow, and only in part, so that a ramp gains little.
    usual: float = 0
    today: float = 0
    periods: float = 0
    latest_ms: float = 0

    def taught(self, count: float, now_ms: float) -> "_Habit":
        usual, today, periods, latest_ms = self
        if now_ms // 86_400_000 > latest_ms // 86_400_000:
            usual, today = max(usual * _FADE, min(today, usual * _MOST_GROWTH + 1)), 0
        periods += now_ms // _WINDOW_MS > latest_ms // _WINDOW_MS
        usual = max(usual, count) if periods <= ENOUGH_PERIODS else usual
        return _Habit(usual, max(today, count), periods, max(latest_ms, now_ms))


def bulk_reading(habit: Arrays, recent: Arrays, events: Events, may_learn: bool) -> Checked:
    return _check(Access.ALLOWED, 100, "Read", habit, recent, events, may_learn)


def probing(habit: Arrays, recent: Arrays, events: Events, may_learn: bool) -> Checked:
    return _check(Access.DENIED, 20, "Was denied", habit, recent, events, may_learn)


def accept(habit: Arrays, recent: Arrays) -> Arrays:
    """Makes what has just set the check off a habit."""
    known = _Habit(*habit.get("habit", ()))
    return {"habit": np.array(known._replace(usual=max([known.usual, *recent.get("peak", ())])), np.float64)}


def _check(
    access: Access, least: int, verb: str, habit: Arrays, recent: Arrays, events: Events, may_learn: bool
) -> Checked:
    events = sound(events)
    if not len(events):
        return Checked(habit, recent)
    known, summary = _Habit(*habit.get("habit", np.zeros(4)).tolist()), ""
    # A minute at a time, so that a backlog counts as it would have on arrival.
    for run in np.split(events, np.flatnonzero(np.diff(np.maximum.accumulate(events[:, 0]) // 60_000)) + 1):
        now_ms = float(run[:, 0].max())
        count, seen = _distinct(recent, run[run[:, 3] == access], now_ms)
        peak = recent.get("peak", np.zeros(1))
        if known.periods > ENOUGH_PERIODS and count > max(least, _TIMES_HABIT * known.usual):
            peak = np.maximum(peak, count)
            summary = (
                f"{verb} {count:,.0f} different resources within {WINDOW_MINUTES} minutes, "
                f"where this subject's habit is at most {known.usual:,.0f}."
            )
        elif may_learn:
            known = known.taught(count, now_ms)
        recent = {**seen, "peak": peak}
    return Checked({"habit": np.array(known, np.float64)} if may_learn else habit, recent, summary)


def _distinct(recent: Arrays, events: Events, now_ms: float) -> tuple[float, Arrays]:
    """Exact up to _MOST_KEYS. Beyond that only the lowest keys are kept, and their spacing gives the count."""
    # An odd factor spreads the keys evenly, and keeps different ones different.
    keys = np.concatenate([events[::-1, 1].astype(np.int64) * 0x9E3779 % 2**24, recent.get("keys", np.zeros(0, int))])
    times = np.concatenate([events[::-1, 0], recent.get("times", ())])
    fresh = np.abs(now_ms - times) < _WINDOW_MS
    keys, latest = np.unique(keys[fresh], return_index=True)
    keys, times = keys[:_MOST_KEYS], times[fresh][latest[:_MOST_KEYS]]
    count = len(keys) if len(keys) < _MOST_KEYS else (_MOST_KEYS - 1) * 2**24 / float(keys[-1])
    return count, {"keys": keys.astype(np.int32), "times": times}
