"""What a usage profile holds, and how it stays small."""

import numpy as np
from numpy.typing import NDArray

from .terms import Arrays, Samples
from .usage_windows import COUNTS, KEYS, NO_WINDOWS, minutes_of

Floats = NDArray[np.float64]

_MOST_KEYS, _MOST_EXAMPLES = 4096, 64
_HALF_LIFE_WINDOWS = 500

EMPTY: Arrays = {
    # Sorted. For each: the windows that held it, with older ones fading, the minute of the first, and its weight.
    "keys": np.zeros(0, np.int32),
    "counts": np.zeros(0, np.float32),
    "since": np.zeros(0, np.int32),
    "weights": np.zeros(0, np.float32),
    # The windows in each hour of the day, which fade alike.
    "hours": np.zeros(24),
    # What the latest windows scored under each model, before they were learned.
    "binary": np.zeros(0, np.float32),
    "one-class": np.zeros(0, np.float32),
    # Windows picked at random, as other subjects' negatives.
    "examples": NO_WINDOWS,
    "windows": np.zeros(1, np.int64),
}


def size(profile: Arrays) -> int:
    """The windows learned."""
    return int(profile["windows"][0]) if profile else 0


def places_of(known: NDArray[np.int32], keys: NDArray[np.int32]) -> NDArray[np.intp]:
    """It is -1 for a key that is not known."""
    if not len(known):
        return np.full(keys.shape, -1)
    places = np.minimum(np.searchsorted(known, keys), len(known) - 1)
    return np.where(known[places] == keys, places, -1)


def rates(profile: Arrays) -> Floats:
    """The share of windows that hold each key."""
    return profile["counts"].astype(np.float64) / max(float(profile["hours"].sum()), 1.0)


def hour_shares(profile: Arrays) -> Floats:
    hours = np.convolve(profile["hours"][np.arange(-1, 25) % 24], (0.25, 0.5, 0.25), "valid") + 1
    return hours / float(hours.sum())


def counted(profile: Arrays, samples: Samples) -> Arrays:
    used, minutes = samples[:, COUNTS] > 0, minutes_of(samples)
    fade, added = 0.5 ** (len(samples) / _HALF_LIFE_WINDOWS), samples[:, KEYS][used].astype(np.int32)
    keys, first, places = np.unique(np.append(profile["keys"], added), return_index=True, return_inverse=True)
    counts = np.bincount(places, np.append(profile["counts"] * fade, np.ones(len(added))))
    kept = np.sort(np.argpartition(-counts, _MOST_KEYS)[:_MOST_KEYS]) if len(keys) > _MOST_KEYS else slice(None)
    return {
        **profile,
        "keys": keys[kept],
        "counts": counts[kept].astype(np.float32),
        "since": np.append(profile["since"], minutes.repeat(used.sum(axis=1)))[first[kept]].astype(np.int32),
        "weights": np.append(profile["weights"], np.zeros(len(added), np.float32))[first[kept]],
        "hours": profile["hours"] * fade + np.bincount(minutes // 60 % 24, minlength=24),
        "examples": _examples(profile, samples),
        "windows": profile["windows"] + len(samples),
    }


def _examples(profile: Arrays, samples: Samples) -> Samples:
    """A reservoir, which never stops taking new windows."""
    both = np.concatenate([profile["examples"], samples])
    kept, late = both[:_MOST_EXAMPLES], both[_MOST_EXAMPLES:]
    places = np.random.default_rng(size(profile)).integers(min(size(profile) + 1, _HALF_LIFE_WINDOWS), size=len(late))
    kept[places[places < _MOST_EXAMPLES]] = late[places < _MOST_EXAMPLES]
    return kept
