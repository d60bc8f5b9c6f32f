"""Chooses the examples to learn from. An example's label is only what its browser claimed."""

from collections import defaultdict
from collections.abc import Sequence

from ..learning.classifier import SURE, Classifier
from ..learning.features import Features, column_names
from .dataset import FEWEST_SUBJECTS, Sample
from .gate import Check

# More than this is an attack, or a serving model that is out of date. Only a person can tell which.
MOST_DISPUTED = 0.05


def screen(samples: Sequence[Sample], serving: Classifier, accept_disputed: bool) -> tuple[list[Sample], Check]:
    """Whatever would teach the serving model something new about an engine must come from several subjects."""
    results = serving.classify([sample.fingerprint for sample in samples])
    features = Features(column_names(image=False, with_claims=False), image=False)
    patterns = [(sample.label.engine, *features.row(sample.fingerprint)) for sample in samples]
    shown_by = defaultdict(set)
    for sample, pattern in zip(samples, patterns, strict=True):
        shown_by[pattern].add(sample.subject)
    kept, disputed = [], set()
    for sample, pattern, result in zip(samples, patterns, results, strict=True):
        as_claimed = result.confidence >= SURE and result.engine == result.claim.engine
        credible = accept_disputed or result.genuine or as_claimed
        if result.disputed and not accept_disputed:
            disputed.add(sample.subject)
        elif (result.genuine and as_claimed) or (credible and len(shown_by[pattern]) >= FEWEST_SUBJECTS):
            kept.append(sample)
    share = len(disputed) / len({sample.subject for sample in samples}) if len(disputed) >= FEWEST_SUBJECTS else 0
    return kept, Check("subjects whose engine the serving model disputes", share, MOST_DISPUTED, is_floor=False)
