"""The paper's experiments: each network with no augmentation, with oversampling and with the GAN.

Training is plain, as the paper's is. Generated rows are only ever trained on.
"""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from kenward.learning.captures import Fingerprint
from kenward.learning.classifier import Classifier
from kenward.learning.features import claim_of
from kenward.learning.networks import NETWORKS
from kenward.trainer.augmentation import AUGMENTATIONS
from kenward.trainer.evaluation import score
from kenward.trainer.fitting import Recipe, fit
from scripts.starter import datasets

from .folds import Fold, at_random, by_system
from .tables import Run, having, spread, table

_SAMPLES, _FAMILIES = 84, 4
# The set, its split, and whether the user agent is an input.
PROTOCOLS = {
    "84 real lab captures, random split, with the user agent": ("lab", "random", True),
    "84 real lab captures, random split, without it": ("lab", "random", False),
    "84 real lab captures, split by system, without it": ("lab", "system", False),
    "Real traffic, four families, random split, with the user agent": ("traffic", "random", True),
    "Real traffic, four families, random split, without it": ("traffic", "random", False),
}


class Trial(NamedTuple):
    protocol: str
    network: str
    augmentation: str
    seed: int


def trials(seeds: Iterable[int]) -> list[Trial]:
    return [Trial(*one) for one in product(PROTOCOLS, NETWORKS, AUGMENTATIONS, seeds)]


def run(lab: Path, traffic: Path, trial: Trial) -> Run:
    source, split, with_claims = PROTOCOLS[trial.protocol]
    chance = random.Random(trial.seed)
    folds: Iterable[Fold]
    if source == "traffic":
        folds = [at_random(_commonest([visit.fingerprint for visit in datasets.traffic(traffic)]), chance)]
    else:
        drawn = chance.sample(datasets.lab(lab), _SAMPLES)
        folds = by_system(drawn) if split == "system" else [at_random([one.fingerprint for one in drawn], chance)]
    recipe = Recipe(*trial[1:], steps=300, batch=32, hardened=False, with_claims=with_claims)
    results = [one for training, test in folds for one in Classifier(fit(recipe, training, training)).classify(test)]
    scores = score(results)
    return {"rows": len(results), "accuracy": scores.accuracy, "balanced_accuracy": scores.balanced_accuracy}


def tables(runs: Sequence[Run]) -> Iterator[str]:
    for protocol, (source, *_) in PROTOCOLS.items():
        figures = ["accuracy", "balanced_accuracy"] if source == "traffic" else ["accuracy"]
        for figure in figures:
            own = having(runs, protocol=protocol)
            rows = (
                [network, *(spread(having(own, network=network, augmentation=one), figure) for one in AUGMENTATIONS)]
                for network in NETWORKS
            )
            yield table(f"{protocol}: {figure.replace('_', ' ')}", ["network", *AUGMENTATIONS], rows)


def _commonest(fingerprints: Sequence[Fingerprint]) -> list[Fingerprint]:
    families = dict(Counter(claim_of(one).family for one in fingerprints).most_common(_FAMILIES))
    return [one for one in fingerprints if claim_of(one).family in families]
