"""Measures a model on honest fingerprints, and on inputs that no browser sends."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ..learning.captures import Fingerprint
from ..learning.classifier import SURE, Classification, Classifier
from . import noise

_RANDOM_INPUTS = 20_000


class Scores(NamedTuple):
    accuracy: float
    # The mean of each family's recall.
    balanced_accuracy: float
    false_spoof_rate: float
    false_reject_rate: float
    # How often a browser would be caught if it claimed another engine: the mean over engines.
    spoof_catch_rate: float


class Acceptance(NamedTuple):
    """The share of each kind of random input that passes for a genuine browser."""

    uniform_acceptance: float
    well_formed_acceptance: float
    common_value_acceptance: float


def score(results: Sequence[Classification]) -> Scores:
    return Scores(
        accuracy=fmean(one.family == one.claim.family for one in results),
        balanced_accuracy=_mean_of_groups((one.claim.family, one.family == one.claim.family) for one in results),
        false_spoof_rate=fmean(one.spoofed for one in results),
        false_reject_rate=fmean(not one.genuine for one in results),
        spoof_catch_rate=_mean_of_groups(
            (one.claim.engine, one.engine == one.claim.engine and one.confidence >= SURE) for one in results
        ),
    )


def confusion(results: Iterable[Classification]) -> list[tuple[str, str, int]]:
    """The true family, the detected one, and how often."""
    return sorted((*pair, count) for pair, count in Counter((one.claim.family, one.family) for one in results).items())


def acceptance(classifier: Classifier, population: Sequence[Fingerprint], seed: int) -> Acceptance:
    schema, random = classifier.model.manifest.schema, np.random.default_rng([seed, 1])
    well_formed = noise.WellFormed(schema.nearest_codes(classifier.encode(population)[0]))
    kinds = (
        noise.uniform(schema, _RANDOM_INPUTS, random),
        schema.inputs(well_formed.evenly(_RANDOM_INPUTS, random)),
        schema.inputs(well_formed.as_common(_RANDOM_INPUTS, random)),
    )
    return Acceptance(*(float(classifier.accepts(inputs).mean()) for inputs in kinds))


def _mean_of_groups(outcomes: Iterable[tuple[str, bool]]) -> float:
    groups: defaultdict[str, list[bool]] = defaultdict(list)
    for group, outcome in outcomes:
        groups[group].append(outcome)
    return fmean(map(fmean, groups.values()))
