"""Examples as a model learns from them, and their split by browser and time."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..learning.captures import Fingerprint
from ..learning.claims import Claim
from ..learning.features import claim_of
from .outcomes import CannotTrain, Outcome

FEWEST_BROWSERS = 20
# A class that one or two subjects could make up by themselves is not learned.
FEWEST_SUBJECTS = 3
_VALIDATION_SHARE, _TEST_SHARE = 0.15, 0.2


class Sample(NamedTuple):
    """Its class is what its user agent claims."""

    fingerprint: Fingerprint
    subject: str
    browser: str
    time_ms: int

    @property
    def label(self) -> Claim:
        return claim_of(self.fingerprint)


class Split(NamedTuple):
    training: list[Fingerprint]
    validation: list[Fingerprint]
    test: list[Fingerprint]


def learnable(samples: Sequence[Sample]) -> list[Sample]:
    subjects: defaultdict[Claim, set[str]] = defaultdict(set)
    for sample in samples:
        subjects[sample.label].add(sample.subject)
    classes = {label for label, shown_by in subjects.items() if all(label) and len(shown_by) >= FEWEST_SUBJECTS}
    kept = [sample for sample in samples if sample.label in classes]
    if (browsers := len({sample.browser for sample in kept})) < FEWEST_BROWSERS:
        raise CannotTrain(
            Outcome.TOO_FEW_EXAMPLES,
            f"too few examples: training needs {FEWEST_BROWSERS} enrolled browsers, "
            f"of families that {FEWEST_SUBJECTS} or more subjects use, and there are {browsers}",
        )
    if len(classes) < 2:
        raise CannotTrain(
            Outcome.ONE_CLASS,
            f"one class only: no family but {classes.pop().family} is used by {FEWEST_SUBJECTS} or more subjects",
        )
    return kept


def split(samples: Iterable[Sample]) -> Split:
    return Split(*([one.fingerprint for one in part] for part in split_samples(samples)))


def split_samples(samples: Iterable[Sample]) -> list[list[Sample]]:
    """A browser is wholly in one part. In each class, those seen last are the test, and those before validate."""
    browsers: defaultdict[str, list[Sample]] = defaultdict(list)
    for sample in sorted(samples, key=lambda sample: (sample.time_ms, sample.browser)):
        browsers[sample.browser].append(sample)
    classes: defaultdict[Claim, list[list[Sample]]] = defaultdict(list)
    for history in sorted(browsers.values(), key=lambda history: history[-1].time_ms):
        classes[history[-1].label].append(history)
    parts: list[list[Sample]] = [[], [], []]
    for histories in classes.values():
        count = len(histories)
        test_from = max(1, count - max(1, round(count * _TEST_SHARE)))
        validation_from = max(1, test_from - max(1, round(count * _VALIDATION_SHARE)))
        for place, history in enumerate(histories):
            parts[(place >= validation_from) + (place >= test_from)].extend(history)
    return parts
