"""The subjects that one is told apart from, and the space in which they differ most."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from .encoding import Scale, beta, encode, expand, within_range
from .measures import ABSENT, Numbers
from .terms import Arrays, Samples

_FEWEST_RIVALS, _SHIFT, _STRAY, _MADE_UP_SAMPLES = 16, 0.4, 0.15, 128
_MOMENT_SAMPLES = 10_000
_SHRINK, _DRIFT, _FLOOR, _RESIDUE, _SQUASH = 0.08, 2.0, 0.005, 0.5, 0.25
_SCARCITY, _ENCODER_SHARE = 2.0, 0.4


def spaced(rows: Numbers, most: int) -> Numbers:
    return rows if len(rows) <= most else rows[np.linspace(0, len(rows) - 1, most).astype(int)]


def runs(rows: Numbers, length: int) -> Numbers:
    """The means of consecutive rows."""
    length = min(length, len(rows))
    return np.asarray(rows[: len(rows) // length * length].reshape(-1, length, rows.shape[1]).mean(1))


def unit(rows: Numbers) -> Numbers:
    return np.asarray(rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-9))


class Placed(NamedTuple):
    """Means of described samples, with all that the subjects' models share about them."""

    means: Numbers
    directions: Numbers
    spots: Numbers
    # The last two rivals are uniform noise.
    to_rivals: Numbers


class Crowd:
    def __init__(self, subjects: Mapping[str, Samples], encoder: Arrays, run: int, room: int) -> None:
        random, groups = np.random.default_rng(0), list(subjects.values())
        everyone = spaced(np.concatenate(groups), _MOMENT_SAMPLES)
        self.scale, self._encoder = Scale.of(everyone), encoder
        # Where subjects are few, copies of them with every feature shifted stand in for strangers.
        for place in range(_FEWEST_RIVALS - len(groups)):
            copy = spaced(groups[place % len(subjects)], _MADE_UP_SAMPLES)
            # People differ along the lines that one person's samples do, and a little along all others.
            along = random.standard_normal(len(copy), np.float32) @ self.scale.apply(copy) / len(copy) ** 0.5
            shift = (_SHIFT * along + _STRAY * random.standard_normal(along.shape, np.float32)) * self.scale.spread
            groups.append(np.where(copy == ABSENT, copy, copy + shift))
        self._places = {name: place for place, name in enumerate(subjects)}
        each = min(room, 6) * _MOMENT_SAMPLES // len(groups) + 2
        self._drawn = [spaced(group, each) for group in groups]
        summaries = [_summary(self.describe(group), each, run) for group in groups]
        means, drawn, drifts, stretches = zip(*summaries, strict=True)
        centres, rows, slow = np.stack(means), np.concatenate(drawn), np.concatenate(drifts)
        self._sum, self._squares, self._count = rows.sum(0), rows.T @ rows, len(rows)
        quick = np.concatenate([some - mean for some, mean in zip(drawn, means, strict=True)])
        self._centre, edge = centres.mean(0), expand(everyone[:1]).shape[1]
        views = (
            [(slice(edge), 1 - _ENCODER_SHARE), (slice(edge, None), _ENCODER_SHARE)] if encoder else [(slice(edge), 1)]
        )
        self._views = [
            (part, share**0.5, _axes((centres - self._centre)[:, part], quick[:, part], slow[:, part], len(everyone)))
            for part, share in views
        ]
        shuffled = np.take_along_axis(everyone, random.integers(len(everyone), size=(512, everyone.shape[1])), 0)
        even = self.scale.uniform(256, random), within_range(everyone, (256,), random)
        noises = [self.describe(noise).mean(0) for noise in (shuffled, *even)]
        self.rivals = self.directions(np.stack([*means, *noises]))
        self.habits = np.stack([self.scale.apply(some).mean(0) for some in self._drawn])
        self._stretches = stretches

    def describe(self, samples: Samples) -> Numbers:
        fixed = expand(self.scale.apply(samples))
        return np.hstack([fixed, encode(self._encoder, samples)]) if self._encoder else fixed

    def directions(self, means: Numbers) -> Numbers:
        """The product of two of these is their cosine, averaged over the fixed view and the encoder's."""
        apart = means - self._centre
        return np.hstack([unit(apart[:, part] @ axes) * weight for part, weight, axes in self._views])

    def spots(self, means: Numbers) -> Numbers:
        """Where they lie on the fixed view's axes."""
        part, _, axes = self._views[0]
        return np.asarray((means - self._centre)[:, part] @ axes)

    def place(self, means: Numbers) -> Placed:
        directions = self.directions(means)
        return Placed(means, directions, self.spots(means), directions @ self.rivals.T)

    def others(self, subject: str) -> Numbers:
        """Which of the rivals are not the subject."""
        return np.asarray(np.arange(len(self.rivals)) != self._places.get(subject, -1))

    def count_others(self, subject: str) -> int:
        return len(self._places) - (subject in self._places)

    def strangers(self, subject: str) -> Numbers:
        """Some runs of others' input, described."""
        theirs = [some for some, other in zip(self._stretches, self.others(subject), strict=False) if other]
        return spaced(np.concatenate(theirs), 128)

    def negatives(self, subject: str) -> tuple[Numbers, Numbers]:
        """The first and second moments of everyone else's samples, described."""
        own = self.describe(self._drawn[self._places[subject]] if subject in self._places else self._drawn[0][:0])
        count = self._count - len(own)
        return (self._sum - own.sum(0)) / count, (self._squares - own.T @ own) / count

    def beta_noise(self, samples: Samples) -> Numbers:
        noise = beta(self.scale.to_unit(samples).mean(0), _MADE_UP_SAMPLES, np.random.default_rng(0))
        return self.describe(self.scale.from_unit(noise))


def _summary(rows: Numbers, most: int, run: int) -> tuple[Numbers, Numbers, Numbers, Numbers]:
    """One subject's mean, some rows, how the mean moves over time, and some runs."""
    mean = rows.mean(0)
    drift = 4 * (runs(rows, max(16, len(rows) // 40)) - mean)
    return mean, spaced(rows, most), drift, spaced(runs(rows, run), 8)


def _axes(apart: Numbers, quick: Numbers, slow: Numbers, count: int) -> Numbers:
    """Fisher's axes. Those on which no known subjects differ keep some weight, since a stranger may differ there."""
    within = (quick.T @ quick / len(quick) + _DRIFT * slow.T @ slow / len(slow)) / (1 + _DRIFT)
    # With few samples, the axes would fit those and no others.
    within += ((_SHRINK + _SCARCITY * len(within) / count) * within.diagonal().mean() + 1e-4) * np.eye(
        len(within), dtype=np.float32
    )
    whitening = np.linalg.inv(np.linalg.cholesky(within)).T
    apart = apart @ whitening
    spreads, axes = np.linalg.eigh(apart.T @ apart / len(apart))
    spreads = np.maximum(spreads, 0) + _RESIDUE * _FLOOR
    return np.asarray(whitening @ axes * np.sqrt(spreads / (spreads + _FLOOR)) / (1 + spreads) ** _SQUASH)
