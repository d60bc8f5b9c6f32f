"""The networks as the trainer makes them: no user agent, a reject class, and calibration."""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from kenward.learning.classifier import Classification, Classifier
from kenward.learning.networks import NETWORKS
from kenward.trainer.evaluation import Acceptance, acceptance, score
from kenward.trainer.fitting import fit, recipe_for
from scripts.starter import datasets
from scripts.starter.rows import starter_split

from .folds import at_random, by_system
from .tables import Run, having, spread, table

PROTOCOLS = {
    "systems": "Each system of the real lab captures held out in turn",
    "starter": "Trained on the starter's rows less the lab; tested on held-out real traffic and on the lab",
}


class Trial(NamedTuple):
    protocol: str
    network: str
    seed: int


def trials(seeds: Iterable[int]) -> list[Trial]:
    return [Trial(*one) for one in product(PROTOCOLS, NETWORKS, seeds)]


def run(lab: Path, traffic: Path, trial: Trial) -> Run:
    captures = datasets.lab(lab)
    if trial.protocol == "systems":
        chance = random.Random(trial.seed)
        splits = [(*at_random(training, chance), test) for training, test in by_system(captures)]
    else:
        training, validation, test = starter_split([], traffic, trial.seed)
        splits = [(training, validation, test + [one.fingerprint for one in captures])]
    results: list[Classification] = []
    accepted = []
    for training, validation, test in splits:
        classifier = Classifier(fit(recipe_for(trial.network, trial.seed), training, validation))
        results += classifier.classify(test)
        accepted.append(acceptance(classifier, training, trial.seed))
    means = Acceptance(*map(fmean, zip(*accepted, strict=True)))
    return {"rows": len(results), **score(results)._asdict(), **means._asdict()}


def tables(runs: Sequence[Run]) -> Iterator[str]:
    header = ["network", "family accuracy", "called spoofed", "taken for noise", "spoofs caught"]
    header += ["uniform accepted", "well-formed accepted", "common values accepted"]
    for protocol, title in PROTOCOLS.items():
        yield table(title, header, (_row(having(runs, protocol=protocol, network=network)) for network in NETWORKS))


def _row(runs: Sequence[Run]) -> list[str]:
    def count(rate: str) -> str:
        return f"{sum(round(run[rate] * run['rows']) for run in runs)} of {sum(run['rows'] for run in runs):,}"

    shares = (f"{fmean(run[name] for run in runs):.3%}" for name in Acceptance._fields)
    caught = f"{fmean(run['spoof_catch_rate'] for run in runs):.1%}"
    errors = count("false_spoof_rate"), count("false_reject_rate")
    return [runs[0]["network"], spread(runs, "accuracy"), *errors, caught, *shares]
