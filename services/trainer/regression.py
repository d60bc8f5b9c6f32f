"""Fits the matcher's weights: logistic regression on the terms of pairs, drawn toward the published figures."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from ..learning.attributes import MATCHED
from ..learning.captures import Fingerprint, steady_values
from ..learning.scoring import UNLISTED, Term, Weights, digest
from .dataset import FEWEST_SUBJECTS

Vector = NDArray[np.float64]

_NATS_A_BIT = math.log(2)
_MOST_LISTED = 2000


def count_frequencies(
    shown: Iterable[tuple[str, Fingerprint]], names: Collection[str] = ()
) -> dict[str, dict[str, float]]:
    """From subjects and their fingerprints. A subject counts once for a value, however often it shows it."""
    holders: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
    for subject, fingerprint in shown:
        for row, value in zip(MATCHED, steady_values(fingerprint), strict=True):
            if value is not None and row.levels[0].bits > 0 and (not names or row.name in names):
                holders[row.name].add((subject, digest(value)))
    frequencies = {}
    for name, pairs in holders.items():
        total, counts = len({subject for subject, _ in pairs}), Counter(value for _, value in sorted(pairs))
        listed = {value: count for value, count in counts.most_common(_MOST_LISTED) if count >= FEWEST_SUBJECTS}
        shares = listed | {UNLISTED: min(total, FEWEST_SUBJECTS - 1)}
        frequencies[name] = {value: float(f"{count / total:.3g}") for value, count in shares.items()}
    return frequencies


def fit_weights(same: Sequence[Sequence[Term]], different: Sequence[Sequence[Term]], pull: float = 1.0) -> Weights:
    """Both kinds of pair count equally. No weight changes sign, and one that is published as nothing stays so."""
    pairs = [*same, *different]
    published = {term.grade.key: term.grade.published_bits for pair in pairs for term in pair}
    places = {key: place for place, key in enumerate(key for key, bits in published.items() if bits)}
    # The last two columns are rarity and the intercept.
    design = np.zeros((len(pairs), len(places) + 2))
    design[:, -1] = 1
    for row, pair in zip(design, pairs, strict=True):
        for grade, share in pair:
            if grade.key in places:
                row[places[grade.key]] = share
                row[-2] += share * grade.rarity
    truth = np.arange(len(pairs)) < len(same)
    counts = np.where(truth, 1 / len(same), 1 / len(different)) * min(len(same), len(different))
    prior = np.array([*map(published.__getitem__, places), 1, 0])
    free = np.ones(len(prior), bool)
    while True:
        fitted = np.zeros(len(prior))
        fitted[free] = _newton(design[:, free] * _NATS_A_BIT, truth, counts, prior[free], pull)
        if not (flipped := fitted * prior < 0).any():
            return Weights(dict(zip(places, fitted.round(4).tolist(), strict=False)), round(float(fitted[-2]), 4))
        free &= ~flipped


def _newton(design: Vector, truth: NDArray[np.bool_], counts: Vector, prior: Vector, pull: float) -> Vector:
    pulls = np.append(np.full(len(prior) - 1, pull), 1e-6)

    def loss(weights: Vector) -> float:
        margins = np.where(truth, 1, -1) * (design @ weights)
        return float(counts @ np.logaddexp(0, -margins) + pulls @ (weights - prior) ** 2 / 2)

    weights = np.zeros(len(prior))
    for _ in range(100):
        chances = (1 + np.tanh(design @ weights / 2)) / 2
        gradient = design.T @ (counts * (chances - truth)) + pulls * (weights - prior)
        step = np.linalg.solve((design.T * counts * chances * (1 - chances)) @ design + np.diag(pulls), gradient)
        while loss(weights - step) > loss(weights) and np.abs(step).max() > 1e-6:
            step /= 2
        weights = weights - step
        if np.abs(step).max() < 1e-5:
            break
    return weights
