"""From decisions to sliding windows of ten minutes: when each ended, and how often it held each key."""

import numpy as np
from numpy.typing import NDArray

from .terms import Arrays, Events, Samples

WINDOW_MINUTES = 10
STEP_MINUTES = 2
STEPS = WINDOW_MINUTES // STEP_MINUTES
_MOST_KEYS = 48
_MOST_CARRIED = 512
# A sample is the day, the minute of that day, the most used keys, and their counts. Unused places have a count of zero.
KEYS, COUNTS = slice(2, 2 + _MOST_KEYS), slice(2 + _MOST_KEYS, None)
NO_WINDOWS = np.zeros((0, 2 + 2 * _MOST_KEYS), np.float32)

# A row is a step, a key and a count. The last row's step is the one still open.
_Tally = NDArray[np.int64]


def sound(events: Events) -> Events:
    """Without the decisions whose numbers no clock or hash gives."""
    return events[((events >= 0) & (events < (2.0**45, 2.0**24, 2.0**24, 2.0))).all(axis=1)]


def cut_windows(carried: Arrays, events: Events) -> tuple[Samples, Arrays]:
    """Each step with a decision in it ends a window, which the first decision of a later step gives out."""
    whole = sound(events).astype(np.int64)
    if not len(whole):
        return NO_WINDOWS, carried
    rows = np.ones((2 * len(whole), 3), np.int64)
    rows[:, 0], rows[:, 1] = (whole[:, 0] // (STEP_MINUTES * 60_000)).repeat(2), whole[:, 1:3].ravel()
    tally, samples = carried.get("tally", rows[:0]), []
    starts = (np.flatnonzero(rows[1:, 0] != rows[:-1, 0]) + 1).tolist()
    for start, end in zip([0, *starts], [*starts, None], strict=True):
        run, step = rows[start:end], rows[start, 0]
        current = tally[-1, 0] if len(tally) else step
        # A late decision joins the open step. One that is a whole window late means that a clock was corrected.
        if current - STEPS < step <= current:
            run[:, 0] = current
        else:
            samples.append(window_of(current * STEP_MINUTES, tally[:, 1], tally[:, 2]))
            tally = tally[(tally[:, 0] > step - STEPS) & (tally[:, 0] < step)]
        tally = np.concatenate([tally, run])
        if len(tally) > _MOST_CARRIED:
            tally = _compacted(tally)
    return np.stack(samples) if samples else NO_WINDOWS, {"tally": tally}


def window_of(minute: int, keys: NDArray[np.int64], counts: NDArray[np.int64]) -> NDArray[np.float32]:
    keys, counts = _most_used(keys, counts)
    sample = np.zeros(NO_WINDOWS.shape[1], np.float32)
    sample[:2] = divmod(minute, 1440)
    sample[KEYS][: len(keys)], sample[COUNTS][: len(keys)] = keys, counts
    return sample


def minutes_of(samples: Samples) -> NDArray[np.int64]:
    return samples[:, 0].astype(np.int64) * 1440 + samples[:, 1].astype(np.int64)


def _most_used(keys: NDArray[np.int64], counts: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    distinct, places = np.unique(keys, return_inverse=True)
    totals = np.bincount(places, counts).astype(np.int64)
    most = np.argsort(-totals, kind="stable")[:_MOST_KEYS]
    return distinct[most], totals[most]


def _compacted(tally: _Tally) -> _Tally:
    parts = []
    for step in np.unique(tally[:, 0]):
        keys, counts = _most_used(*tally[tally[:, 0] == step, 1:].T)
        parts.append(np.column_stack([np.full(len(keys), step), keys, counts]))
    return np.concatenate(parts)
