"""Ways to hold rows out."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kenward.learning.captures import Fingerprint
from kenward.learning.features import claim_of
from scripts.starter.datasets import LabCapture


class Fold(NamedTuple):
    training: list[Fingerprint]
    test: list[Fingerprint]


def at_random(rows: Sequence[Fingerprint], chance: random.Random) -> Fold:
    """A quarter. It leaks: most test rows have a twin among the training rows."""
    mixed = chance.sample(rows, len(rows))
    return Fold(mixed[len(rows) // 4 :], mixed[: len(rows) // 4])


def by_system(captures: Sequence[LabCapture]) -> Iterator[Fold]:
    """Each system in turn. Edge 18 is never tested, since only one system has it."""
    for system in sorted({one.os for one in captures}):
        held_out = [one.fingerprint for one in captures if one.os == system]
        training = [one.fingerprint for one in captures if one.os != system]
        yield Fold(training, [one for one in held_out if claim_of(one).engine != "edgehtml"])
