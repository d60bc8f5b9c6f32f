"""Decides whether a candidate may replace the serving model."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..learning.captures import Fingerprint
from ..learning.classifier import Classifier
from ..learning.loading import references
from .evaluation import score

MOST_ACCEPTED = 0.001
# More than this is an attack, or a serving model that is out of date. Only a person can tell which.
MOST_DISPUTED = 0.05
# Confidence near the line moves with the seed.
_CATCH_SLACK = 0.02


class Check(NamedTuple):
    name: str
    value: float
    limit: float
    is_floor: bool

    @property
    def passed(self) -> bool:
        return self.value >= self.limit - 1e-9 if self.is_floor else self.value <= self.limit + 1e-9

    def __str__(self) -> str:
        return f"{self.name}: {self.value:.2%}, and must be at {'least' if self.is_floor else 'most'} {self.limit:.2%}"


def check_disputes(share: float) -> Check:
    return Check("examples whose engine the serving model disputes", share, MOST_DISPUTED, is_floor=False)


def check_candidate(candidate: Classifier, serving: Classifier, test: Sequence[Fingerprint]) -> Iterator[Check]:
    """Poisoned examples reach the test rows too. They cannot reach the references."""
    for rows, fingerprints in (("test rows", test), ("reference browsers", references())):
        new, old = score(candidate.classify(fingerprints)), score(serving.classify(fingerprints))
        yield Check(f"balanced accuracy on {rows}", new.balanced_accuracy, old.balanced_accuracy, is_floor=True)
        yield Check(f"false spoof alarms on {rows}", new.false_spoof_rate, old.false_spoof_rate, is_floor=False)
        yield Check(f"spoofs caught on {rows}", new.spoof_catch_rate, old.spoof_catch_rate - _CATCH_SLACK, True)
    accepted = candidate.model.manifest.metrics["uniform_acceptance"]
    yield Check("uniform random inputs accepted", accepted, MOST_ACCEPTED, is_floor=False)
