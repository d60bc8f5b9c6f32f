"""Fits the matcher's weights and its threshold, and measures them against the serving ones."""

import math
import random
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

import torch

from ..learning.matcher import PUBLISHED, Likeness, compare
from ..learning.scoring import Weights
from . import pairs
from .dataset import Sample, split_samples
from .fitting import Recipe
from .gate import Check
from .outcomes import CannotTrain, Outcome
from .pairs import Pair
from .regression import count_frequencies, fit_weights

FEWEST_CHANGES = 100
# Coming back toward the budget is worth recognising somewhat fewer.
_RECOGNITION_SLACK = {False: 0.01, True: 0.1}


class Aims(NamedTuple):
    false_match_budget: float
    crowd_subjects: int


class Matcher(NamedTuple):
    weights: Weights
    metrics: dict[str, float]
    checks: list[Check]


def fit_matcher(recipe: Recipe, samples: Sequence[Sample], serving: Weights, aims: Aims) -> Matcher:
    """The GAN's variants are kept unless validation recognises fewer browsers with them."""
    chance, crowded = random.Random(recipe.seed), pairs.crowds(samples, aims.crowd_subjects)
    parts = split_samples(samples)
    same = [pairs.same_browser(part) for part in parts]
    different = [pairs.strangers(part, crowded, chance) for part in parts]
    if (changes := sum(map(len, same))) < FEWEST_CHANGES or not all([*same, *different]):
        needs = f"{FEWEST_CHANGES} changes of fingerprint, among browsers that are not all alike"
        raise CannotTrain(Outcome.TOO_FEW_EXAMPLES, f"too few examples: it needs {needs}, and there are {changes}")

    counted = Weights(frequencies=count_frequencies((one.subject, one.fingerprint) for one in parts[0]))
    real = [pair.terms(counted) for pair in same[0]]
    negatives = [pair.terms(counted) for pair in (*different[0], *pairs.lookalikes(parts[0], crowded))]
    torch.manual_seed(recipe.seed)
    candidates = [
        _within_budget(replace(fit_weights(positives, negatives), frequencies=counted.frequencies), different[1], aims)
        for positives in ([*real, *pairs.drifted(same[0], counted, recipe.device, chance)], real)
    ]
    weights = max(candidates, key=lambda one: _match_rate(one, same[1]))

    recognised, mistaken = _match_rate(weights, same[2]), _match_rate(weights, different[2])
    before, mistaken_before = _match_rate(serving, same[2]), _match_rate(serving, different[2])
    is_stricter = mistaken_before > max(aims.false_match_budget, mistaken)
    checks = [
        Check("strangers matched", mistaken, max(aims.false_match_budget, mistaken_before), is_floor=False),
        Check("changed browsers recognised", recognised, before - _RECOGNITION_SLACK[is_stricter], is_floor=True),
    ]
    metrics = {"recognition_rate": recognised, "false_match_rate": mistaken, "changes": changes}
    return Matcher(weights, metrics, checks)


def _within_budget(weights: Weights, strangers: Sequence[Pair], aims: Aims) -> Weights:
    """It never asks for less than the published threshold, since few strangers prove little."""
    unlimited = replace(weights, match_bits=-math.inf)
    comparisons = (compare(older, newer, unlimited, gap) for older, newer, gap in strangers)
    scores = sorted((one.score for one in comparisons if one.likeness is Likeness.MATCH), reverse=True)
    over = scores[int(aims.false_match_budget * len(strangers)) :]
    return replace(weights, match_bits=max(PUBLISHED.match_bits, over[0] + 0.01 if over else 0))


def _match_rate(weights: Weights, among: Sequence[Pair]) -> float:
    return fmean(compare(older, newer, weights, gap).likeness is Likeness.MATCH for older, newer, gap in among)
