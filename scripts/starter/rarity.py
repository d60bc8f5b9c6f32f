"""The starter's matcher. No set that may ship has pairs, so only its tables of frequencies are counted."""

from collections import defaultdict

from kenward.learning.attributes import MATCHED
from kenward.learning.scoring import Weights, digest
from kenward.trainer.regression import count_frequencies

from . import datasets

HASHED = ("graphics card", "fonts")
# What Apify's network has from real traffic.
COUNTED = (*HASHED, "processor cores", "memory", "touch screen", "screen size", "colour depth")


def starter_weights(seed: int) -> Weights:
    shown = [(str(number), visit.fingerprint) for number, visit in enumerate(datasets.sampled(seed))]
    frequencies, words = count_frequencies(shown, COUNTED), defaultdict(dict)
    for _, fingerprint in shown:
        for row, value in zip(MATCHED, fingerprint.values, strict=False):
            if row.name in HASHED and digest(value) in frequencies[row.name]:
                words[row.name][digest(value)] = sorted(value)
    return Weights(frequencies=frequencies, words=dict(words))
