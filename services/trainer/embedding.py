"""Trains a small network whose mean over a run of samples points the same way for the same subject."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..learning.behaviour.encoding import REACH, Scale, beta
from ..learning.behaviour.motor import CUTTERS
from ..learning.behaviour.terms import Arrays, Input, Samples

_HIDDEN, _OUTPUT, _RUNS, _NOISE_RUNS = 160, 64, 96, 4
_RATE, _DECAY, _JITTER, _SHIFT, _DROPOUT, _SHARPNESS, _MARGIN = 6e-3, 0.05, 0.1, 0.1, 0.1, 12.0, 0.1
_OUTPUT_SPREAD = 0.5
_PASSES, _FEWEST_STEPS, _MOST_STEPS = 30, 100, 3000


def fit_embedding(
    input: Input, subjects: Sequence[Samples], seed: int, device: str, most_steps: int = _MOST_STEPS
) -> Arrays:
    """Each subject is a class, and beta noise is one more."""
    random, generator = np.random.default_rng(seed), torch.Generator(device).manual_seed(seed)
    everyone, sizes = np.concatenate(subjects), np.array([len(one) for one in subjects])
    scale, length, starts = Scale.of(everyone), round(CUTTERS[input].samples_an_hour / 720), np.cumsum(sizes) - sizes
    noise = [beta(scale.to_unit(one).mean(0), 4096 // len(subjects) + 1, random) for one in subjects]
    rows = torch.tensor(np.concatenate([scale.apply(everyone), REACH * (2 * np.concatenate(noise) - 1)]), device=device)

    def normal(*shape: int) -> Tensor:
        return torch.randn(shape, generator=generator, device=device)

    shapes = (rows.shape[1], _HIDDEN), (_HIDDEN, _HIDDEN), (_HIDDEN, _OUTPUT)
    weights = [normal(*shape) / shape[0] ** 0.5 for shape in shapes]
    biases, classes = [normal(shape[1]) / 10 for shape in shapes], normal(len(subjects) + 1, _OUTPUT) / 10
    optimiser = torch.optim.AdamW(
        [one.requires_grad_() for one in (*weights, *biases, classes)], _RATE, weight_decay=_DECAY, fused=True
    )
    steps = min(most_steps, max(_FEWEST_STEPS, _PASSES * len(everyone) // (_RUNS * length)))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, total_steps=steps, pct_start=0.1)
    for _ in range(steps):
        chosen = random.integers(len(subjects), size=_RUNS)
        picks = starts[chosen, None] + random.integers(sizes[chosen, None], size=(_RUNS, length))
        chosen[:_NOISE_RUNS] = len(subjects)
        picks[:_NOISE_RUNS] = random.integers(len(everyone), len(rows), (_NOISE_RUNS, length))
        values, labels = rows[torch.tensor(picks, device=device)], torch.tensor(chosen, device=device)
        # A whole run is shifted as another day would shift it.
        values = values + _JITTER * normal(*values.shape) + _SHIFT * normal(_RUNS, 1, rows.shape[1])
        values = torch.relu(torch.relu(values @ weights[0] + biases[0]) @ weights[1] + biases[1]).mean(1)
        values = values * (1 + _DROPOUT * normal(*values.shape))
        cosines = functional.normalize(values @ weights[2] + biases[2]) @ functional.normalize(classes).T
        logits = _SHARPNESS * (cosines - _MARGIN * functional.one_hot(labels, len(classes)))
        optimiser.zero_grad()
        functional.cross_entropy(logits, labels).backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        # The cosine leaves the outputs' size free. It is set to that of the fixed expansion's.
        hidden = torch.relu(
            torch.relu(rows[: len(everyone) : len(everyone) // 4096 + 1] @ weights[0] + biases[0]) @ weights[1]
            + biases[1]
        )
        size = (hidden @ weights[2]).std(0).mean() / _OUTPUT_SPREAD + 1e-6
        weights[2], biases[2] = weights[2] / size, biases[2] / size
    layers = {
        f"{name}{place}": one
        for name, part in (("weight", weights), ("bias", biases))
        for place, one in enumerate(part)
    }
    return scale._asdict() | {name: one.detach().cpu().numpy() for name, one in layers.items()}
