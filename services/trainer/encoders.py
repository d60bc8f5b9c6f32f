"""Fits the encoder that all subjects share for one kind of input, and checks it on subjects that it has not seen."""

import hashlib
from collections.abc import Mapping

import numpy as np

from ..learning.behaviour.motor import Motor, samples_of
from ..learning.behaviour.terms import Arrays, Input, Samples
from ..learning.behaviour.verification import accepted, equal_error, random_inputs, trials
from .embedding import fit_embedding
from .gate import MOST_ACCEPTED, Check
from .outcomes import CannotTrain, Outcome

FEWEST_SUBJECTS, MOST_ACCEPTED_BY_ONE = 12, 0.01
_MOST_HELD_OUT = 40
# A few subjects' error rate moves this much with the seed.
_EER_SLACK = 0.01


def fit_encoder(
    input: Input, profiles: Mapping[str, Arrays], serving: Arrays, seed: int, device: str
) -> tuple[Arrays, dict[str, float], list[Check]]:
    enough = Motor(input, {}, {}).enough * 2
    samples = {name: found for name, one in profiles.items() if len(found := samples_of(input, one)) >= enough}
    if len(samples) < FEWEST_SUBJECTS:
        raise CannotTrain(
            Outcome.TOO_FEW_EXAMPLES,
            f"{len(samples)} subjects have two minutes of {input} input, and an encoder needs {FEWEST_SUBJECTS}",
        )
    # The same subjects are held out in every run, or the serving encoder would have seen them.
    names = sorted(samples, key=lambda name: hashlib.sha256(name.encode()).digest())
    count = min(len(names) // 3, _MOST_HELD_OUT)
    held_out, crowd = {name: samples[name] for name in names[:count]}, {name: profiles[name] for name in names[count:]}
    encoder = fit_embedding(input, [samples[name] for name in crowd], seed, device)
    if not all(np.isfinite(array).all() for array in encoder.values()):
        raise CannotTrain(Outcome.DIVERGED, f"the {input} encoder's weights are not finite")
    new, old = (_measure(Motor(input, crowd, one), held_out, seed) for one in (encoder, serving))
    checks = [
        Check(f"{input}: equal error rate on held-out subjects", new["eer"], old["eer"] + _EER_SLACK, False),
        Check(f"{input}: uniform random inputs accepted", new["uniform_acceptance"], MOST_ACCEPTED, False),
        Check(f"{input}: the same, for the worst subject", new["worst_acceptance"], MOST_ACCEPTED_BY_ONE, False),
    ]
    return encoder, {f"{input}_{name}": value for name, value in (new | {"serving_eer": old["eer"]}).items()}, checks


def _measure(sense: Motor, subjects: Mapping[str, Samples], seed: int) -> dict[str, float]:
    """Each subject's older half enrols, and the newer half is judged twenty seconds at a time."""
    length = 2 * sense.run
    profiles = {name: sense.learn(name, {}, one[: len(one) // 2]) for name, one in subjects.items()}
    probes = {
        name: np.array_split(one[len(one) // 2 :], len(one) // 2 // length)[-8:] for name, one in subjects.items()
    }
    own, others = (np.concatenate(side) for side in zip(*trials(sense, profiles, probes), strict=True))
    rate, line = equal_error(own, others)
    uniform, _ = random_inputs(np.concatenate(list(subjects.values())), 300, length, seed)
    shares = accepted(sense, profiles, uniform, line)
    return {"eer": rate, "uniform_acceptance": float(shares.mean()), "worst_acceptance": float(shares.max())}
