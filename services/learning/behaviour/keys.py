"""Key presses as samples: each with the press before it and the one after."""

import numpy as np

from ...common.windows import KeyClass
from .measures import Cutter, about, as_samples
from .terms import Events, Samples

_PAUSE_MS = 3000
_CLASSES = {KeyClass.SPACE: "spaces", KeyClass.EDIT: "corrections", KeyClass.MODIFIER: "modifier keys"}

FEATURES = [
    *about("key presses", times=3),
    *about("typing", "slower", "faster", 2),
    *about("gaps between keys", times=2),
    *about("swings in how long keys are held", "wider", "narrower"),
    *(feature for name in _CLASSES.values() for feature in about(name, "more", "fewer", 3)),
]


def _cut(events: Events) -> tuple[Samples, int]:
    time, kind, held = events.T
    gaps = np.diff(time)
    gaps[(gaps < 0) | (gaps > _PAUSE_MS)] = np.nan
    held = np.where((held > 0) & (held < _PAUSE_MS), held, np.nan)
    flights, trio = gaps - held[:-1], (slice(-2), slice(1, -1), slice(2, None))
    columns = [
        *(held[part] / 30 for part in trio),
        gaps[:-1] / 30,
        gaps[1:] / 30,
        flights[:-1] / 30,
        flights[1:] / 30,
        np.abs(np.diff(held))[1:] / 10,
        *(kind[part] == one for one in _CLASSES for part in trio),
    ]
    return as_samples(columns), max(0, len(events) - 2)


KEYS = Cutter(3, FEATURES, _cut, 14_400)
