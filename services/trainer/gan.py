"""The GANs. The paper's draws one class's images; the conditional one draws categorical rows of any class."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.functional import gumbel_softmax, one_hot, softplus

from ..learning.schema import Matrix, Schema
from .outcomes import CannotTrain, Outcome

Labels = NDArray[np.intp]

_LATENT, _HIDDEN, _BATCH = 32, 128, 64
# The discriminator judges rows in packs, which shows up a generator that repeats itself (Lin et al. 2018).
_PACK = 4


class _Categories(nn.Module):
    """Picks one value in each column's block. The gradient passes straight through a Gumbel softmax."""

    slots: torch.Tensor

    def __init__(self, sizes: list[int]) -> None:
        super().__init__()
        self.register_buffer("slots", torch.arange(max(sizes)) < torch.tensor(sizes)[:, None])

    def forward(self, logits: torch.Tensor) -> torch.Tensor:
        blocks = logits.new_full((len(logits), *self.slots.shape), -1e9)
        blocks[:, self.slots] = logits
        return gumbel_softmax(blocks, tau=0.7, hard=True)[:, self.slots]


def _perceptron(into: int, out: int, last: nn.Module) -> nn.Module:
    hidden = (nn.Linear(into, _HIDDEN), nn.LeakyReLU(0.2), nn.Linear(_HIDDEN, _HIDDEN), nn.LeakyReLU(0.2))
    return nn.Sequential(*hidden, nn.Linear(_HIDDEN, out), last)


class Gan:
    """An image's padding is always zero, so only its attributes' pixels are drawn."""

    def __init__(self, schema: Schema, classes: int, device: torch.device) -> None:
        self._schema, self._classes, self._device = schema, classes, device
        self._pack = 1 if schema.image else _PACK
        output = nn.Sigmoid() if schema.image else _Categories(schema.sizes)
        self._generator = _perceptron(_LATENT + classes, schema.width, output).to(device)
        self._discriminator = _perceptron((schema.width + classes) * self._pack, 1, nn.Identity()).to(device)

    def fit(self, codes: Matrix, labels: Labels, steps: int) -> None:
        """Every class is drawn equally often, however rare."""
        rows = torch.from_numpy(self._schema.inputs(codes)).to(self._device)
        conditions = self._conditions(labels)
        chances = torch.from_numpy(1 / np.bincount(labels)[labels])
        learn_to_judge, learn_to_draw = (
            torch.optim.Adam(part.parameters(), 1e-3, (0.5, 0.9), fused=True)
            for part in (self._discriminator, self._generator)
        )
        for chosen in torch.multinomial(chances, steps * _BATCH, replacement=True).view(steps, _BATCH):
            condition = conditions[chosen]
            drawn = self._draw(condition)
            real, fake = self._judge(rows[chosen], condition), self._judge(drawn.detach(), condition)
            _step(learn_to_judge, softplus(-real).mean() + softplus(fake).mean())
            _step(learn_to_draw, softplus(-self._judge(drawn, condition)).mean())

    def draw(self, labels: Labels) -> Matrix:
        with torch.no_grad():
            drawn = self._draw(self._conditions(labels))
        if not drawn.isfinite().all():
            raise CannotTrain(Outcome.DIVERGED, "the GAN's loss stopped being a number; try another seed")
        return self._schema.nearest_codes(drawn.cpu().numpy())

    def _conditions(self, labels: Labels) -> torch.Tensor:
        return one_hot(torch.from_numpy(labels), self._classes).float().to(self._device)

    def _draw(self, conditions: torch.Tensor) -> torch.Tensor:
        latent = torch.randn(len(conditions), _LATENT, device=self._device)
        drawn: torch.Tensor = self._generator(torch.cat([latent, conditions], dim=1))
        return drawn

    def _judge(self, rows: torch.Tensor, conditions: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self._discriminator(
            torch.cat([rows, conditions], dim=1).view(len(rows) // self._pack, -1)
        )
        return logits


def _step(optimiser: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    optimiser.zero_grad()
    torch.autograd.backward(loss)
    optimiser.step()
