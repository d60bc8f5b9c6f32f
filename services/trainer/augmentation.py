"""Expands the scarce classes of a training set."""

import numpy as np
import torch

from ..learning.schema import Matrix, Schema
from .gan import Gan, Labels

AUGMENTATIONS = ("none", "oversampling", "gan")
EXPANSION = 20
_GAN_STEPS = 600


def extra_rows(
    augmentation: str, schema: Schema, codes: Matrix, labels: Labels, device: torch.device
) -> tuple[Matrix, Labels]:
    """A class is scarce with under 100 rows, or under a tenth of the largest's."""
    counts = np.bincount(labels)
    scarce = np.flatnonzero((counts < max(100, counts.max() / 10))[labels] & (augmentation != "none"))
    wanted = np.repeat(scarce, EXPANSION)
    if augmentation != "gan" or not len(wanted):
        return codes[wanted], labels[wanted]
    if not schema.image:
        gan = Gan(schema, len(counts), device)
        gan.fit(codes, labels, 2 * _GAN_STEPS)
        return gan.draw(labels[wanted]), labels[wanted]
    drawn = np.empty_like(codes[wanted])
    for label in np.unique(labels[wanted]):
        gan, own = Gan(schema, 1, device), codes[labels == label]
        gan.fit(own, np.zeros(len(own), np.intp), _GAN_STEPS)
        drawn[labels[wanted] == label] = gan.draw(np.zeros(len(own) * EXPANSION, np.intp))
    return drawn, labels[wanted]
