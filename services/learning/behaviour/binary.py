"""One subject against the crowd and against noise."""

import numpy as np

from .crowd import Crowd, Placed, runs, spaced, unit
from .measures import Numbers
from .terms import Samples

_SHARPNESS, _RIDGE, _RIDGE_WEIGHT, _NOISE_SHARE = 10.0, 0.03, 4.0, 0.1
_FOLDS, _VETO = 3, 100.0
_WOBBLES, _DAY = 3.0, 3.0
# Distance from the subject alone is the one-class model. Its weight is shared with each other subject that is known.
_ONE_CLASS_WEIGHT = 16.0
# A sitting's mean strays from the subject's about as far as the mean of this many samples does.
_SITTING = 32


class Binary:
    """Adds two classifiers with closed forms: ridge regression, and the nearest mean by cosine."""

    def __init__(self, crowd: Crowd, subject: str, samples: Samples, run: int) -> None:
        self.crowd, self.habit, self._others = crowd, crowd.scale.apply(samples).mean(0), crowd.others(subject)
        rows, noise = crowd.describe(samples), crowd.beta_noise(samples)
        self._alone = _ONE_CLASS_WEIGHT / (1 + crowd.count_others(subject))
        self._noise = crowd.directions(noise.mean(0, keepdims=True))
        mean, square = crowd.negatives(subject)
        mean += _NOISE_SHARE * (noise.mean(0) - mean)
        square += _NOISE_SHARE * (noise.T @ noise / len(noise) - square)
        folds = np.array_split(rows, _FOLDS) if len(rows) >= _FOLDS else [rows] * _FOLDS
        squares, scores = [fold.T @ fold for fold in folds], []

        def fit(kept: list[int]) -> None:
            own = np.concatenate([folds[place] for place in kept])
            centres = _manners(crowd, runs(own, run))
            self._manners, self._spots = crowd.directions(centres), crowd.spots(centres)
            self._scatter = self._distances(crowd.spots(spaced(own, 64))).mean() + 1e-3
            self._stray = 1 / _SITTING + 1 / len(own)
            self._middle, apart = (own.mean(0) + mean) / 2, (own.mean(0) - mean) / 2
            spread = (sum(squares[place] for place in kept) / len(own) + square) / 2 - np.outer(*[self._middle] * 2)
            self._weights = np.linalg.solve(spread + _RIDGE * np.eye(len(mean), dtype=np.float32), apart)

        # Each third of the profile, in order of time, is scored by a model that has not seen it.
        for held_out in range(_FOLDS):
            fit([place for place in range(_FOLDS) if place != held_out])
            scores.append(self.score(crowd.place(spaced(runs(folds[held_out], run), 64)), run))
        fit(list(range(_FOLDS)))
        own, strangers = np.concatenate(scores), self.score(crowd.place(crowd.strangers(subject)), run)
        self.usual, self.wobble, self.strange = float(own.mean()), float(own.std()), float(strangers.mean())

    @property
    def allowance(self) -> float:
        """How far below their usual score the subject may stay on another day, before it is evidence against them."""
        return _WOBBLES * self.wobble + _DAY + self._alone / 2

    def standing(self, scores: Numbers) -> Numbers:
        """1 is usual for the subject, and 0 for others."""
        return (scores - self.strange) / max(self.usual - self.strange, _DAY)

    def score(self, placed: Placed, counts: Numbers | int) -> Numbers:
        """Of the means of so many described samples. It is higher for the subject's."""
        means, directions, spots, to_rivals = placed
        rivals = np.hstack([to_rivals[:, self._others], directions @ self._noise.T])
        to_own = directions @ self._manners.T
        nearness = _likeness(to_own) - _likeness(rivals)
        # Noise lies far from the crowd, and so does an odd subject, whose ridge classifier may take it for theirs.
        nearness -= _VETO * np.maximum(to_rivals[:, -2:].max(1) - np.maximum(to_own.max(1), 0.5), 0)
        expected = self._scatter * (1 / counts + self._stray)
        nearness -= self._alone * np.log(self._distances(spots) / expected + 0.01)
        return np.asarray(nearness + _RIDGE_WEIGHT * (means - self._middle) @ self._weights)

    def _distances(self, spots: Numbers) -> Numbers:
        """Squared, to the nearest of the subject's manners."""
        return np.asarray(np.min([((spots - own) ** 2).sum(1) for own in self._spots], axis=0))


def _likeness(cosines: Numbers) -> Numbers:
    return np.asarray(np.log(np.exp(_SHARPNESS * cosines).mean(1)))


def _manners(crowd: Crowd, stretches: Numbers) -> Numbers:
    """The subject's mean, and those of two clusters of their input, such as a mouse and a touchpad."""
    stretches, means = spaced(stretches, 128), [stretches.mean(0)]
    directions = crowd.directions(stretches)
    apart = directions - directions.mean(0)
    side = np.linalg.eigh(apart @ apart.T)[1][:, -1] > 0
    for _ in range(3):
        if min(side.sum(), (~side).sum()) < 3:
            break
        means[1:] = stretches[side].mean(0), stretches[~side].mean(0)
        side = directions @ (unit(directions[side].mean(0)) - unit(directions[~side].mean(0))) > 0
    return np.stack(means)
