"""One training run: from examples to a model that has passed the gate, or to the reason why there is none."""

from collections.abc import Sequence
from dataclasses import replace

from ..learning.classifier import Classifier
from ..learning.loading import references
from .candidates import Progress, make_candidate
from .dataset import Sample, learnable, split
from .fitting import Recipe
from .gate import Check, check_candidate, check_disputes
from .outcomes import CannotTrain, Outcome


def train(
    recipe: Recipe, samples: Sequence[Sample], serving: Classifier, accept_disputed: bool, progress: Progress
) -> bytes:
    """Gives the model's file, or raises CannotTrain.

    An example's label is only what its browser claimed. So one that the serving model disputes is not learned from,
    unless the operator accepts it.
    """
    checks = []
    if not accept_disputed:
        results = serving.classify([sample.fingerprint for sample in samples])
        undisputed = [sample for sample, result in zip(samples, results, strict=True) if not result.disputed]
        learnable(samples)
        checks.append(check_disputes(1 - len(undisputed) / len(samples)))
        _enforce(checks, "; if they are honest, train with --accept-disputed")
        samples = undisputed
    parts = split(learnable(samples))
    parts.training.extend(references())
    model = make_candidate(recipe, parts, progress)
    checks += check_candidate(Classifier(model), serving, parts.test)
    _enforce(checks)
    report = model.manifest.report | {"gate": [str(check) for check in checks]}
    return replace(model, manifest=replace(model.manifest, report=report)).to_file()


def _enforce(checks: Sequence[Check], cure: str = "") -> None:
    if failed := [str(check) for check in checks if not check.passed]:
        raise CannotTrain(Outcome.GATE_FAILED, f"not past the gate: {'; '.join(failed)}{cure}")
