"""Error rates of a sense, for the trainer's gate and for the evaluation."""

from collections.abc import Iterator, Mapping

import numpy as np

from .encoding import within_range
from .measures import Numbers
from .motor import Motor
from .terms import Arrays, Samples


def trials(
    sense: Motor, profiles: Mapping[str, Arrays], probes: Mapping[str, list[Samples]]
) -> Iterator[tuple[Numbers, Numbers]]:
    """For each profile, the standings of its subject's probes and of everyone else's."""
    owners = np.array([name for name, some in probes.items() for _ in some])
    everything = [probe for some in probes.values() for probe in some]
    for name, found in zip(profiles, sense.standings(profiles, everything), strict=True):
        yield found[owners == name], found[owners != name]


def equal_error(own: Numbers, others: Numbers) -> tuple[float, float]:
    """The rate, and the least score that is accepted at it."""
    lines = np.unique(np.concatenate([own, others]))
    rejected = np.searchsorted(np.sort(own), lines) / len(own)
    passed = 1 - np.searchsorted(np.sort(others), lines) / len(others)
    best = np.abs(rejected - passed).argmin()
    return float(rejected[best] + passed[best]) / 2, float(lines[best])


def random_inputs(population: Samples, count: int, length: int, seed: int) -> tuple[list[Samples], list[Samples]]:
    """Probes with each feature drawn by itself: evenly over its range, and as the population has it."""
    random, shape = np.random.default_rng(seed), (count, length, population.shape[1])
    uniform = within_range(population, (count, length), random)
    common = population[random.integers(len(population), size=shape), np.arange(shape[2])]
    return list(uniform), list(common)


def accepted(sense: Motor, profiles: Mapping[str, Arrays], probes: list[Samples], line: float) -> Numbers:
    """The share of the probes that each profile accepts."""
    return np.asarray((sense.standings(profiles, probes) >= line).mean(1))
