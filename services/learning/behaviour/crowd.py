"""The subjects that one is told apart from, and the space in which they differ most."""

from collections.abc import Mapping

import numpy as np

from .encoding import Scale, beta, encode, expand
from .measures import ABSENT, Numbers
from .terms import Arrays, Samples

FEWEST_RIVALS = 16
_SHIFT, _SHRINK, _FLOOR, _MOST_AXES, _ENCODER_SHARE, _DRIFT = 0.4, 0.3, 0.03, 96, 0.5, 1.0
_NOISE = 128


def spaced(samples: Numbers, most: int) -> Numbers:
    return samples if len(samples) <= most else samples[np.linspace(0, len(samples) - 1, most).astype(int)]


def runs(rows: Numbers, length: int) -> Numbers:
    """The means of consecutive rows."""
    length = min(length, len(rows))
    return np.asarray(rows[: len(rows) // length * length].reshape(-1, length, rows.shape[1]).mean(1))


def unit(rows: Numbers) -> Numbers:
    return np.asarray(rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-9))


class Crowd:
    def __init__(self, subjects: Mapping[str, Samples], encoder: Arrays) -> None:
        random, groups = np.random.default_rng(0), list(subjects.values())
        everyone = np.concatenate(groups)
        self.scale, self._encoder = Scale.of(spaced(everyone, 8000)), encoder
        # Where subjects are few, copies of them with every feature shifted stand in for strangers.
        for place in range(FEWEST_RIVALS - len(groups)):
            copy = spaced(groups[place % len(subjects)], _NOISE)
            shift = _SHIFT * random.standard_normal(copy.shape[1:], np.float32) * self.scale.spread
            groups.append(np.where(copy == ABSENT, copy, copy + shift))
        views = [self._views(group) for group in groups]
        self._maps = [_discriminants([view[part] for view in views]) for part in range(len(views[0]))]
        shuffled = np.take_along_axis(everyone, random.integers(len(everyone), size=(512, everyone.shape[1])), 0)
        views += [self._views(noise) for noise in (self.scale.uniform(_NOISE, random), shuffled)]
        self.names = list(subjects)
        means = [np.stack([view[part].mean(0) for view in views]) for part in range(len(self._maps))]
        self.rivals = self.directions(self._project(means))
        self.features = np.stack([self.scale.apply(spaced(group, _NOISE)).mean(0) for group in groups])

    def place(self, samples: Samples) -> Numbers:
        return self._project(self._views(samples))

    def directions(self, means: Numbers) -> Numbers:
        """The product of two of these is the cosine, averaged over the views."""
        if len(self._maps) == 1:
            return unit(means)
        edge = self._maps[0][1].shape[1]
        return np.hstack(
            [unit(means[:, :edge]) * (1 - _ENCODER_SHARE) ** 0.5, unit(means[:, edge:]) * _ENCODER_SHARE**0.5]
        )

    def beta_noise(self, samples: Samples) -> Numbers:
        noise = beta(self.scale.to_unit(samples).mean(0), _NOISE // 2, np.random.default_rng(0))
        return self.directions(self.place(self.scale.from_unit(noise)).mean(0, keepdims=True))

    def _views(self, samples: Samples) -> list[Numbers]:
        return [expand(self.scale.apply(samples)), *([encode(self._encoder, samples)] if self._encoder else [])]

    def _project(self, views: list[Numbers]) -> Numbers:
        return np.hstack([(view - centre) @ axes for view, (centre, axes) in zip(views, self._maps, strict=True)])


def _discriminants(groups: list[Numbers]) -> tuple[Numbers, Numbers]:
    """Fisher's axes. What drifts within a subject from one stretch of time to the next counts doubly against one."""
    means = np.stack([group.mean(0) for group in groups])
    centre, each = means.mean(0), 12_000 // len(groups) + 2
    quick = np.concatenate([spaced(group, each) - mean for group, mean in zip(groups, means, strict=True)])
    slow = np.concatenate([runs(one, max(16, len(one) // 40)) - mean for one, mean in zip(groups, means, strict=True)])
    within = (quick.T @ quick / len(quick) + _DRIFT * 16 * slow.T @ slow / len(slow)) / (1 + _DRIFT)
    within += (_SHRINK * within.diagonal().mean() + 1e-6) * np.eye(len(within), dtype=np.float32)
    # The axes lie in the span of the subjects' means, which is the smaller problem.
    apart = (means - centre).astype(np.float64) / np.sqrt(len(means))
    solved = np.linalg.solve(within.astype(np.float64), apart.T)
    spreads, mixes = np.linalg.eigh(apart @ solved)
    spreads, mixes = np.maximum(spreads[-_MOST_AXES:], 0), mixes[:, -_MOST_AXES:]
    return centre, (solved @ mixes / np.sqrt(spreads + _FLOOR)).astype(np.float32)
