"""Pairs of fingerprints, labelled by the key: under one key they are one browser."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch

from ..common.clock import DAY
from ..learning.attributes import MATCHED
from ..learning.buckets import machine_of
from ..learning.captures import Fingerprint, steady_values
from ..learning.grading import grade
from ..learning.schema import UNSEEN, Schema
from ..learning.scoring import Grade, Term, Weights, digest, terms
from .dataset import Sample
from .gan import Gan

_MOST_PAIRS = 20_000
_NEIGHBOURS, _GAN_STEPS = 3, 600
_PLATFORM = [place for place, row in enumerate(MATCHED) if row.name in ("browser engine", "operating system")]
_DISTINCTIVE = [place for place, row in enumerate(MATCHED) if row.distinctive]


class Pair(NamedTuple):
    older: Fingerprint
    newer: Fingerprint
    gap_days: float

    def terms(self, weights: Weights) -> list[Term]:
        return terms(grade(self.older, self.newer, weights).grades, self.gap_days)


def same_browser(samples: Sequence[Sample]) -> list[Pair]:
    in_order = sorted(samples, key=lambda one: (one.browser, one.time_ms))
    return [_pair(one, other) for one, other in pairwise(in_order) if one.browser == other.browser][-_MOST_PAIRS:]


def crowds(samples: Sequence[Sample], subjects: int) -> set[int]:
    holders = defaultdict(set)
    for sample in samples:
        holders[machine_of(sample.fingerprint)].add(sample.subject)
    return {machine for machine, own in holders.items() if len(own) >= subjects}


def strangers(samples: Sequence[Sample], crowded: Collection[int], chance: random.Random) -> list[Pair]:
    """Two subjects' browsers with one engine and system, at random.

    A crowd's never match, and no threshold tells one machine from its twin, so both are left out.
    """
    platforms, machines = defaultdict(list), {}
    for sample in (apart := _apart(samples, crowded)):
        machines[sample.browser] = machine_of(sample.fingerprint)
        platforms[_digests(sample, _PLATFORM)].append(sample)
    drawn = {}
    for one in chance.choices(apart, k=_MOST_PAIRS) if apart else ():
        other = chance.choice(platforms[_digests(one, _PLATFORM)])
        if one.subject != other.subject and machines[one.browser] != machines[other.browser]:
            drawn[one.browser, other.browser] = _pair(one, other)
    return list(drawn.values())


def lookalikes(samples: Sequence[Sample], crowded: Collection[int]) -> list[Pair]:
    """Hard negatives: strangers whose graphics, drawings and fonts agree as far as any do."""
    ranked = sorted(_apart(samples, crowded), key=lambda one: _digests(one, _PLATFORM + _DISTINCTIVE))
    near = (pair for step in range(1, _NEIGHBOURS + 1) for pair in zip(ranked, ranked[step:], strict=False))
    return [_pair(one, other) for one, other in near if one.subject != other.subject][:_MOST_PAIRS]


def drifted(same: Sequence[Pair], weights: Weights, device: str, chance: random.Random) -> Iterator[list[Term]]:
    """A GAN learns which attributes change together, and its changes are made to other browsers' fingerprints."""
    gradings = ({one.attribute.name: one.level.name for one in grade(*pair[:2], weights).grades} for pair in same)
    names = [row.name for row in MATCHED]
    rows = [list(map(levels.get, names)) for levels in gradings]
    schema, one_class = Schema.fit(names, rows, image=False), np.zeros(len(rows), np.intp)
    gan = Gan(schema, 1, torch.device(device))
    gan.fit(schema.codes(rows), one_class, _GAN_STEPS)
    for codes in gan.draw(one_class).astype(int):
        pair, grades = chance.choice(same), []
        for row, value, column, code in zip(MATCHED, steady_values(pair.newer), schema.columns, codes, strict=True):
            if value is not None and code > UNSEEN:
                level = next(one for one in row.levels if one.name == column.words[code - UNSEEN - 1])
                grades.append(Grade(row, level, weights.rarity_of(row, value) if level is row.levels[0] else 0))
        yield terms(grades, pair.gap_days)


def _apart(samples: Sequence[Sample], crowded: Collection[int]) -> list[Sample]:
    latest = {one.browser: one for one in sorted(samples, key=lambda one: one.time_ms)}
    return [one for one in latest.values() if machine_of(one.fingerprint) not in crowded]


def _digests(sample: Sample, places: Sequence[int]) -> tuple[str, ...]:
    return tuple(digest(sample.fingerprint.values[place] or "") for place in places)


def _pair(one: Sample, other: Sample) -> Pair:
    older, newer = sorted((one, other), key=lambda sample: sample.time_ms)
    return Pair(older.fingerprint, newer.fingerprint, (newer.time_ms - older.time_ms) / DAY)
