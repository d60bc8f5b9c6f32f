"""Tells a browser's family and engine from what it does, and sets that against what it claims."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .captures import Fingerprint
from .claims import Claim
from .features import Features, claim_of
from .model import Model
from .runners import TOLERANCE, Runner
from .schema import Matrix
from .scoring import Weights

# The probability of one engine from which the classifier is sure of it.
SURE = 0.95
FEWEST_MEASURED = 3


class Classification(NamedTuple):
    claim: Claim
    # Both empty when the fingerprint shows too little.
    family: str
    engine: str
    # Of the engine.
    confidence: float
    # False for noise, and for attributes that no browser has together.
    genuine: bool
    # Sure of another engine than the one claimed, which the model knows too.
    disputed: bool
    # Disputed, and the model has seen the claimed family.
    spoofed: bool


class Classifier:
    def __init__(self, model: Model, version: str = "") -> None:
        self.model, self.version = model, version
        # The matcher's weights travel in the same file, and are swapped with it.
        self.weights = Weights.of(model.manifest)
        self.exact = self.runner = Runner(model.network)
        self._manifest = manifest = model.manifest
        self._features = Features([column.name for column in manifest.schema.columns], manifest.schema.image)
        families, engines = zip(*manifest.classes, strict=True)
        self.known_families = frozenset({*families, *manifest.families})
        self._families, self._family_of = _grouping(families)
        self._engines, self._engine_of = _grouping(engines)

    def encode(self, fingerprints: Sequence[Fingerprint]) -> tuple[Matrix, list[bool]]:
        """The network's inputs, and whether each fingerprint shows enough to be classified."""
        rows, schema = [self._features.row(one) for one in fingerprints], self._manifest.schema
        return schema.inputs(schema.codes(rows)), [len(row) - row.count(None) >= FEWEST_MEASURED for row in rows]

    def classify(self, fingerprints: Sequence[Fingerprint]) -> list[Classification]:
        inputs, enough = self.encode(fingerprints)
        logits = self._logits(inputs)
        families, engines = self._probabilities(logits)
        found = zip(
            map(claim_of, fingerprints),
            enough,
            families.argmax(axis=1).tolist(),
            engines.argmax(axis=1).tolist(),
            engines.max(axis=1).tolist(),
            (logits[:, -1] <= self._manifest.reject_above).tolist(),
            strict=True,
        )
        return [self._judge(*one) for one in found]

    def accepts(self, inputs: Matrix) -> NDArray[np.bool_]:
        """Whether each input passes for a genuine browser."""
        return self._logits(inputs)[:, -1] <= self._manifest.reject_above

    def _judge(
        self, claim: Claim, enough: bool, family: int, engine: int, sure: float, genuine: bool
    ) -> Classification:
        if not enough:
            return Classification(claim, "", "", 0.0, genuine=False, disputed=False, spoofed=False)
        disputed = sure >= SURE and claim.engine != self._engines[engine] and claim.engine in self._engines
        spoofed = disputed and claim.family in self.known_families
        return Classification(claim, self._families[family], self._engines[engine], sure, genuine, disputed, spoofed)

    def _logits(self, inputs: Matrix) -> Matrix:
        logits = self.runner.logits(inputs)
        if not self.runner.exact and (close := ~self._is_clear(logits)).any():
            logits[close] = self.exact.logits(inputs[close])
        return logits

    def _is_clear(self, logits: Matrix) -> NDArray[np.bool_]:
        """Whether an error within the runners' tolerance could change nothing. A NaN is never clear."""
        families, engines = self._probabilities(logits)
        clear = np.abs(logits[:, -1] - self._manifest.reject_above) > TOLERANCE
        # The logits' errors move a ratio of probabilities by twice the tolerance at most.
        slack = np.exp(2 * TOLERANCE)
        for shares in (families, engines):
            ranked = np.sort(np.pad(shares, ((0, 0), (1, 0))), axis=1)
            clear &= ranked[:, -1] > ranked[:, -2] * slack
        doubt = (1 - engines.max(axis=1)) * SURE
        allowed = engines.max(axis=1) * (1 - SURE)
        return np.asarray(clear & ((doubt > allowed * slack) | (doubt * slack < allowed)))

    def _probabilities(self, logits: Matrix) -> tuple[Matrix, Matrix]:
        """Of each family and of each engine, given that the input is a browser at all."""
        scaled = logits[:, :-1] / self._manifest.temperature
        classes = np.exp(scaled - scaled.max(axis=1, keepdims=True))
        classes /= classes.sum(axis=1, keepdims=True)
        return classes @ self._family_of, classes @ self._engine_of


def _grouping(of_each_class: Sequence[str]) -> tuple[list[str], Matrix]:
    names = sorted(set(of_each_class))
    return names, np.array([[own == name for name in names] for own in of_each_class], np.float32)
