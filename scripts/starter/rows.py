"""What the starter model learns from, and is measured on."""

import random
from collections.abc import Sequence
from pathlib import Path

from kenward.learning.loading import references
from kenward.trainer.dataset import Sample, Split, learnable, split

from . import datasets

# The lab and the references are few, and the only rows that are both real and whole.
_REPEATS = 4
# Drawn beside each distinct row, to keep the families' odds. They show little, so all would crowd out the rest.
_TRAFFIC_ROWS = 3000


def starter_split(lab: Sequence[datasets.LabCapture], traffic: Path, seed: int) -> Split:
    """A user agent stands for a browser, and is wholly in one part. The test part holds real rows only."""
    chance = random.Random(seed)
    honest = [visit for visit in datasets.traffic(traffic) if visit.honest]
    real = [*dict.fromkeys(honest), *chance.sample(honest, _TRAFFIC_ROWS)]
    drawn = [visit for visit in datasets.sampled(seed) if visit.honest]
    agents = sorted({visit.user_agent for visit in real + drawn})
    chance.shuffle(agents)
    order = {agent: place for place, agent in enumerate(agents)}
    parts = split(learnable([Sample(one, agent, agent, order[agent]) for agent, one, _ in real + drawn]))
    is_real = {visit.fingerprint for visit in real}
    whole = [*references(), *(capture.fingerprint for capture in lab)]
    return Split(parts.training + whole * _REPEATS, parts.validation, [one for one in parts.test if one in is_real])
