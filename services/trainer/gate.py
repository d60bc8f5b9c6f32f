"""Decides whether a candidate may replace the serving model."""

import random
from collections.abc import Iterator, Sequence
from functools import cache
from statistics import fmean
from typing import NamedTuple

from ..learning.attributes import ATTRIBUTES
from ..learning.captures import Fingerprint
from ..learning.classifier import Classifier
from ..learning.features import claim_of
from ..learning.loading import references
from .evaluation import score
from .fitting import FALSE_ALARM_BUDGET

MOST_ACCEPTED = 0.001
# Confidence near the line moves with the seed.
_CATCH_SLACK, _DISGUISE_SLACK = 0.02, 0.1
# What a user agent switcher can overwrite in a line each.
_EASILY_FORGED = ("vendor", "vendor's globals", "platform", "memory API", "processor API", "client hints API")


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


def check_candidate(candidate: Classifier, serving: Classifier, test: Sequence[Fingerprint]) -> Iterator[Check]:
    """Poisoned examples reach the test rows too. They cannot reach the references."""
    for rows, fingerprints in (("test rows", test), ("reference browsers", references())):
        new, old = score(candidate.classify(fingerprints)), score(serving.classify(fingerprints))
        # Where most people use Edge, it is right to take the references' Chromium for it.
        if fingerprints is test:
            yield Check(f"balanced accuracy on {rows}", new.balanced_accuracy, old.balanced_accuracy, is_floor=True)
        yield Check(f"false spoof alarms on {rows}", new.false_spoof_rate, old.false_spoof_rate, is_floor=False)
        most_rejected = max(old.false_reject_rate, FALSE_ALARM_BUDGET)
        yield Check(f"{rows} taken for noise", new.false_reject_rate, most_rejected, is_floor=False)
        yield Check(f"spoofs caught on {rows}", new.spoof_catch_rate, old.spoof_catch_rate - _CATCH_SLACK, True)
    yield Check("disguised references noticed", _noticed(candidate), _noticed(serving) - _DISGUISE_SLACK, is_floor=True)
    accepted = candidate.model.manifest.metrics["uniform_acceptance"]
    yield Check("uniform random inputs accepted", accepted, MOST_ACCEPTED, is_floor=False)


def _noticed(classifier: Classifier) -> float:
    return fmean(one.spoofed or not one.genuine for one in classifier.classify(_disguises()))


@cache
def _disguises() -> list[Fingerprint]:
    """Each reference, with the claims of each one of another engine, and with some of its easily forged values."""
    chance = random.Random(0)
    disguises = []
    for own in references():
        for other in (one for one in references() if claim_of(one).engine != claim_of(own).engine):
            forged = [row.claimed or (row.name in _EASILY_FORGED and chance.random() < 0.7) for row in ATTRIBUTES]
            values = (false if lie else true for lie, true, false in zip(forged, own.values, other.values, strict=True))
            disguises.append(Fingerprint(own.dialect, tuple(values)))
    return disguises
