"""Recognises a subject by pointer, touch or key timing. docs/behaviour-evaluation.md explains the method."""

import zlib
from collections.abc import Mapping
from threading import Lock
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from .crowd import Crowd, runs, spaced, unit
from .keys import KEYS
from .measures import ABSENT, Numbers
from .pointer import POINTER
from .terms import Arrays, Events, Input, Opinion, Samples
from .touch import TOUCH

CUTTERS = {Input.POINTER: POINTER, Input.TOUCH: TOUCH, Input.KEYS: KEYS}
PROFILE_BYTES = 90_000
FEWEST_OTHERS = 3
_CROWD_SAMPLES, _MOST_CARRIED, _EVENTS_AT_ONCE = 30_000, 512, 50_000
_SHARPNESS, _LINE, _SLOPE, _MOST_BITS = 10.0, 0.35, 10.0, 4.0


class _Model(NamedTuple):
    """One subject against the rest."""

    crowd: Crowd
    own: Numbers
    rivals: Numbers
    # The mean of each scaled feature.
    habit: Numbers
    # The score of ten seconds of the subject's input, and of the others'.
    usual: float = 1.0
    strange: float = 0.0

    def score(self, means: Numbers) -> Numbers:
        """The log odds that each run of samples is the subject's."""
        directions = self.crowd.directions(means)
        return np.asarray(_likeness(directions @ self.own.T) - _likeness(directions @ self.rivals.T))


def _likeness(cosines: Numbers) -> Numbers:
    return np.asarray(np.log(np.exp(_SHARPNESS * cosines).mean(1)))


def samples_of(input: Input, profile: Arrays) -> Samples:
    """Those that the subject's model is fitted to, oldest first."""
    return np.asarray(profile.get("samples", np.zeros((0, len(CUTTERS[input].features)))), np.float32)


class Motor:
    def __init__(self, input: Input, profiles: Mapping[str, Arrays], encoder: Arrays, room: int = 1) -> None:
        """`room` multiplies the bounds on a profile and on the crowd, for work offline."""
        self._input, self._cutter, self._encoder = input, CUTTERS[input], encoder
        self.samples_an_hour = self._cutter.samples_an_hour
        # Ten seconds of steady use are judged together.
        self.run = round(self.samples_an_hour / 360)
        self.enough = 6 * self.run
        self._capacity = room * PROFILE_BYTES // (2 * len(self._cutter.features))
        known = {name: one for name, one in profiles.items() if len(one.get("samples", ())) >= 2 * self.run}
        each = room * _CROWD_SAMPLES // max(len(known), 1)
        self._others = {name: spaced(samples_of(input, one), each) for name, one in known.items()}
        self._crowd = Crowd(self._others, encoder) if len(known) > FEWEST_OTHERS else None
        self._models: LRUCache[tuple[str, int], _Model] = LRUCache(1024 if self._crowd else 16)
        self._lock = Lock()

    def cut(self, carried: Arrays, events: Events) -> tuple[Samples, Arrays]:
        found, rest = [samples_of(self._input, {})], carried.get("events", np.zeros((0, self._cutter.columns)))
        for start in range(0, len(events), _EVENTS_AT_ONCE):
            rest = np.concatenate([rest, events[start : start + _EVENTS_AT_ONCE]])
            # What cannot be measured comes out as NaN, and is marked as absent.
            with np.errstate(all="ignore"):
                samples, used = self._cutter.cut(rest)
            found.append(samples)
            rest = rest[used:][-_MOST_CARRIED:].copy()
        return np.concatenate(found), {"events": rest}

    def judge(self, subject: str, profile: Arrays, samples: Samples) -> Opinion | None:
        if len(profile.get("samples", ())) < self.enough:
            return None
        if not len(samples):
            return Opinion(np.zeros(0), ())
        model = self._model(subject, profile)
        parts = np.array_split(model.crowd.place(samples), max(1, round(len(samples) / self.run)))
        sizes = np.array([len(part) for part in parts])
        scores = model.score(np.stack([part.mean(0) for part in parts]))
        standing = (scores - model.strange) / max(model.usual - model.strange, 1.0)
        bits = np.clip(_SLOPE * (_LINE - standing), -_MOST_BITS, _MOST_BITS) / np.maximum(sizes, self.run)
        return Opinion(np.repeat(bits, sizes).astype(np.float64), self._unusual(model, samples))

    def odds(self, profiles: Mapping[str, Arrays], probes: list[Samples]) -> Numbers:
        """For each subject, and each probe as a whole, the log odds that it is theirs."""
        models = [self._model(subject, profile) for subject, profile in profiles.items()]
        crowds = {model.crowd for model in models}
        means = {crowd: np.stack([crowd.place(probe).mean(0) for probe in probes]) for crowd in crowds}
        return np.stack([model.score(means[model.crowd]) for model in models])

    def learn(self, subject: str, profile: Arrays, samples: Samples) -> Arrays:
        """New samples wait until they are a sixteenth of the rest, so that the model is not refitted for each."""
        none = np.zeros((0, len(self._cutter.features)), np.float16)
        kept, seen = profile.get("samples", none), self.size(profile) + len(samples)
        fresh = np.concatenate([profile.get("fresh", none), samples.astype(np.float16)])
        if len(fresh) > len(kept) // 16:
            kept, fresh = self._thinned(np.concatenate([kept, fresh]), len(fresh), seen), none
        return {"samples": kept, "fresh": fresh, "seen": np.array([seen])}

    def size(self, profile: Arrays) -> int:
        return int(profile["seen"][0]) if profile else 0

    def top_features(self, subject: str, profile: Arrays) -> list[tuple[str, float]]:
        """What sets the subject apart, in standard deviations of the subjects' means."""
        if len(profile.get("samples", ())) < self.enough or not self._crowd:
            return []
        features = self._crowd.features
        return self._worded((self._model(subject, profile).habit - features.mean(0)) / (features.std(0) + 0.05))[:8]

    def _thinned(self, samples: Numbers, added: int, seen: int) -> Numbers:
        """The newest third stays. The rest is a draw from the past that forgets slowly."""
        if len(samples) <= self._capacity:
            return samples
        random, past = np.random.default_rng(seen), len(samples) - self._capacity // 3
        weights = np.ones(past)
        weights[-added:] = max(self._capacity / seen, 0.05)
        dropped = np.argsort(random.exponential(size=past) * weights)[: len(samples) - self._capacity]
        return np.delete(samples, dropped, axis=0)

    def _model(self, subject: str, profile: Arrays) -> _Model:
        key = subject, zlib.crc32(profile["samples"].tobytes())
        with self._lock:
            if key not in self._models:
                self._models[key] = self._fit(subject, samples_of(self._input, profile))
            return self._models[key]

    def _fit(self, subject: str, samples: Samples) -> _Model:
        crowd = self._crowd or Crowd(self._others | {subject: samples}, self._encoder)
        places = crowd.place(samples)
        others = np.delete(crowd.rivals, [crowd.names.index(subject)] if subject in crowd.names else [], axis=0)
        rivals = np.concatenate([others, crowd.beta_noise(samples)])
        stretches = runs(places, self.run)
        model = _Model(crowd, _manners(crowd, stretches), rivals, crowd.scale.apply(samples).mean(0))
        if len(stretches) < 3:
            return model
        held_out = [
            model._replace(own=_manners(crowd, np.delete(stretches, fold, axis=0))).score(stretches[fold])
            for fold in np.array_split(np.arange(len(stretches)), 3)
        ]
        strangers = [one[: 2 * self.run] for name, one in self._others.items() if name != subject][:16]
        strange = (
            float(np.median(model.score(runs(crowd.place(np.concatenate(strangers)), self.run)))) if strangers else -3.0
        )
        return model._replace(usual=float(np.median(np.concatenate(held_out))), strange=strange)

    def _unusual(self, model: _Model, samples: Samples) -> tuple[str, ...]:
        shift = model.crowd.scale.apply(samples).mean(0) - model.habit
        return tuple(words for words, _ in self._worded(shift * (samples != ABSENT).any(0))[:3])

    def _worded(self, shifts: Numbers) -> list[tuple[str, float]]:
        found: dict[frozenset[str], tuple[str, float]] = {}
        for place in np.argsort(-np.abs(shifts)):
            feature, shift = self._cutter.features[place], float(shifts[place])
            found.setdefault(frozenset(feature), (feature.more if shift > 0 else feature.less, abs(shift)))
        return list(found.values())


def _manners(crowd: Crowd, stretches: Numbers) -> Numbers:
    """The subject's mean, and those of two clusters of their input, such as a mouse and a touchpad."""
    centre, directions = stretches.mean(0), unit(stretches)
    side = directions @ directions[np.argmin(directions @ centre)] > directions @ unit(centre)
    means = [centre]
    for _ in range(3):
        if min(side.sum(), (~side).sum()) < 3:
            break
        means[1:] = stretches[side].mean(0), stretches[~side].mean(0)
        side = directions @ (unit(means[1]) - unit(means[2])) > 0
    return crowd.directions(np.stack(means))


def motor_sense(input: Input, profiles: Mapping[str, Arrays], encoder: Arrays) -> Motor:
    return Motor(input, profiles, encoder)
