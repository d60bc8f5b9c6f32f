"""Which resources a subject uses, and when, against what other subjects do."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .terms import Arrays, Opinion, Samples
from .usage_windows import COUNTS, KEYS, STEP_MINUTES, STEPS, WINDOW_MINUTES, cut_windows

_Floats = NDArray[np.float64]

FEWEST_OTHERS = 5
# Two hours of use.
ENOUGH_WINDOWS = 60
_MOST_KEYS = 4096
_HALF_LIFE_WINDOWS = 1500
_MOST_SCORES = 1024
# The share of windows that a key counts for when nobody has used it.
_RARE = 0.002
# How far a subject is taken to do what others do, before having done so.
_BORROWED = 0.05
_HOUR_WEIGHT = 0.1
_IDF_POWER = 1.0
_BET = 0.3
_PACE = 0.3

_EMPTY: Arrays = {
    # Sorted. For each, the windows that held it, with older ones fading, and the minute of the first.
    "keys": np.zeros(0, np.int32),
    "counts": np.zeros(0, np.float32),
    "since": np.zeros(0, np.int32),
    # The windows in each hour of the day, which fade alike.
    "hours": np.zeros(24),
    # What the latest windows scored before they were learned.
    "scores": np.zeros(0, np.float32),
    "windows": np.zeros(1, np.int64),
}


class _Weighed(NamedTuple):
    """A row for each sample. Scores are higher for what is more like the subject."""

    shares: _Floats
    own: _Floats
    others: _Floats
    resources: _Floats
    hour: _Floats

    @property
    def scores(self) -> _Floats:
        return self.resources + _HOUR_WEIGHT * self.hour


class Usage:
    """A linear model over TF-IDF, whose weight for a key is the log ratio of its use by the subject and by others."""

    samples_an_hour = 60 / STEP_MINUTES
    cut = staticmethod(cut_windows)

    def __init__(self, profiles: Mapping[str, Arrays]) -> None:
        self._stored = {subject: one for subject, one in profiles.items() if self.size(one) >= STEPS}
        stored = [_EMPTY, *self._stored.values()]
        self._keys, places = np.unique(np.concatenate([one["keys"] for one in stored]), return_inverse=True)
        # Every subject counts alike, however busy.
        self._rates = np.bincount(places, np.concatenate([_rates(one) for one in stored]))
        self._hours = np.sum([_hours(one) for one in stored[1:]], axis=0)

    @staticmethod
    def size(profile: Arrays) -> int:
        """The windows learned."""
        return int(profile["windows"][0]) if profile else 0

    def score(self, subject: str, profile: Arrays, samples: Samples) -> _Floats:
        return self._weigh(subject, profile or _EMPTY, samples).scores

    def judge(self, subject: str, profile: Arrays, samples: Samples) -> Opinion | None:
        if self.size(profile) < ENOUGH_WINDOWS:
            return None
        weighed, usual = self._weigh(subject, profile, samples), np.sort(profile["scores"])
        # The rank among the subject's own scores is a p-value, whatever the application. Ties favour the subject.
        chance = (1 + np.searchsorted(usual, weighed.scores + 1e-4)) / (1 + len(usual))
        return Opinion(_PACE * np.log2(_BET * chance ** (_BET - 1)), _unusual(weighed))

    def learn(self, subject: str, profile: Arrays, samples: Samples) -> Arrays:
        profile = profile or _EMPTY
        # In short runs, so that a backlog is scored much as it would have been on arrival.
        for start in range(0, len(samples), STEPS):
            run = samples[start : start + STEPS]
            scores = np.append(profile["scores"], self.score(subject, profile, run))[-_MOST_SCORES:]
            profile = {**_counted(profile, run), "scores": scores.astype(np.float32)}
        return profile

    def top_features(self, subject: str, profile: Arrays, most: int = 10) -> list[tuple[int, float]]:
        """The keys that say most for the subject in an average window, and how much."""
        profile = profile or _EMPTY
        own, others = _rates(profile), self._others(subject, profile["keys"])[0]
        weights = own * _idf(own, others) * _log_ratio(own, others)
        best = np.argsort(-weights, kind="stable")[:most]
        return [(int(profile["keys"][place]), float(weights[place])) for place in best if weights[place] > 0]

    def _others(self, subject: str, keys: NDArray[np.int32]) -> tuple[_Floats, _Floats]:
        """Their rates for these keys and for each hour. With too few of them, the model is one-class."""
        stored = self._stored.get(subject)
        count = len(self._stored) - (stored is not None)
        if count < FEWEST_OTHERS:
            return np.zeros(keys.shape), _hours(_EMPTY)
        rates, hours = _look_up(self._keys, keys, self._rates)[0], self._hours
        if stored is not None:
            rates, hours = rates - _look_up(stored["keys"], keys, _rates(stored))[0], hours - _hours(stored)
        return np.maximum(rates, 0) / count, hours / count

    def _weigh(self, subject: str, profile: Arrays, samples: Samples) -> _Weighed:
        keys, counts, minutes = samples[:, KEYS].astype(np.int32), samples[:, COUNTS], _minutes(samples)
        own, since = _look_up(profile["keys"], keys, _rates(profile), profile["since"])
        # Windows overlap, and an access must not vouch for itself.
        own[np.abs(minutes[:, None] - since) < WINDOW_MINUTES] = 0
        others, hours = self._others(subject, keys)
        shares = np.log1p(counts) * _idf(own, others)
        shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-9)
        resources = (shares * _log_ratio(own, others)).sum(axis=1)
        return _Weighed(shares, own, others, resources, np.log(_hours(profile) / hours)[minutes // 60 % 24])


def usage_sense(profiles: Mapping[str, Arrays]) -> Usage:
    return Usage(profiles)


def _look_up(known: NDArray[Any], keys: NDArray[np.int32], *columns: NDArray[Any]) -> list[_Floats]:
    """Zero for a key that is not known."""
    if not len(known):
        return [np.zeros(keys.shape) for _ in columns]
    places = np.minimum(np.searchsorted(known, keys), len(known) - 1)
    return [column[places] * (known[places] == keys) for column in columns]


def _minutes(samples: Samples) -> NDArray[np.int64]:
    return samples[:, 0].astype(np.int64) * 1440 + samples[:, 1].astype(np.int64)


def _rates(profile: Arrays) -> _Floats:
    return profile["counts"].astype(np.float64) / max(float(profile["hours"].sum()), 1.0)


def _hours(profile: Arrays) -> _Floats:
    hours = np.convolve(profile["hours"][np.arange(-1, 25) % 24], (0.25, 0.5, 0.25), "valid") + 1
    return hours / float(hours.sum())


def _idf(own: _Floats, others: _Floats) -> _Floats:
    return np.asarray(np.power(1 - np.log((own + others) / 2 + _RARE), _IDF_POWER))


def _log_ratio(own: _Floats, others: _Floats) -> _Floats:
    return np.log((own + _BORROWED * (others + _RARE)) / (others + _RARE))


def _counted(profile: Arrays, samples: Samples) -> Arrays:
    used, minutes = samples[:, COUNTS] > 0, _minutes(samples)
    fade = 0.5 ** (len(samples) / _HALF_LIFE_WINDOWS)
    seen = np.append(profile["keys"], samples[:, KEYS][used].astype(np.int32))
    keys, first, places = np.unique(seen, return_index=True, return_inverse=True)
    counts = np.bincount(places, np.append(profile["counts"] * fade, np.ones(used.sum())))
    since = np.append(profile["since"], minutes.repeat(used.sum(axis=1)))[first]
    kept = np.sort(np.argpartition(-counts, _MOST_KEYS)[:_MOST_KEYS]) if len(keys) > _MOST_KEYS else slice(None)
    return {
        "keys": keys[kept],
        "counts": counts[kept].astype(np.float32),
        "since": since[kept].astype(np.int32),
        "hours": profile["hours"] * fade + np.bincount(minutes // 60 % 24, minlength=24),
        "windows": profile["windows"] + len(samples),
    }


def _unusual(weighed: _Weighed) -> tuple[str, ...]:
    if not len(weighed.shares):
        return ()
    shares = {
        "resources and actions new to this subject": weighed.shares[weighed.own == 0].sum(),
        "resources and actions more typical of other subjects": weighed.shares[weighed.own < weighed.others].sum(),
        "an unusual hour of the day": np.sum(weighed.hour < -1),
    }
    found = sorted((name for name in shares if shares[name] > len(weighed.shares) / 3), key=lambda name: -shares[name])
    return tuple(found) or ("resources that this subject seldom uses",)
