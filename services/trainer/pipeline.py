"""One training run: from examples to a model that has passed the gate, or to the reason why there is none."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from ..learning.classifier import Classifier
from ..learning.loading import references
from ..learning.model import Model
from .candidates import Progress, make_candidate
from .dataset import Sample, learnable, split
from .fitting import Recipe
from .gate import Check, check_candidate
from .matching import Aims, fit_matcher
from .outcomes import CannotTrain, Outcome
from .screening import screen


def train(
    recipe: Recipe,
    aims: Aims,
    samples: Sequence[Sample],
    serving: Classifier,
    accept_disputed: bool,
    progress: Progress,
) -> Model:
    """A part that cannot be improved is carried over from the serving model, and its report says why.

    Raises CannotTrain if neither can, or if the classifier fails the gate, which may mean poison.
    """
    samples, disputes = screen(samples, serving, accept_disputed)
    _enforce([disputes], "; if they are honest, train with --accept-disputed")
    model, checks, lacking, unchanged = serving.model, [disputes], None, {}
    try:
        model, passed = _classifier(recipe, samples, serving, progress)
        checks += passed
    except CannotTrain as error:
        if error.outcome not in (Outcome.TOO_FEW_EXAMPLES, Outcome.ONE_CLASS):
            raise
        lacking, unchanged["classifier"] = error, str(error)

    progress("fitting the matcher", 0.95)
    try:
        matcher = fit_matcher(recipe, samples, serving.weights.for_hashed_words(None), aims)
        _enforce(matcher.checks)
        checks += matcher.checks
        model = _with(model, matcher=asdict(matcher.weights), metrics=model.manifest.metrics | matcher.metrics)
    except CannotTrain as error:
        if lacking:
            raise lacking from None
        unchanged["matcher"] = str(error)
    return _with(model, report=model.manifest.report | {"gate": list(map(str, checks)), "unchanged": unchanged})


def _classifier(
    recipe: Recipe, samples: Sequence[Sample], serving: Classifier, progress: Progress
) -> tuple[Model, list[Check]]:
    parts, before = split(learnable(samples)), serving.model.manifest
    parts.training.extend(references())
    model = make_candidate(recipe, parts, progress)
    # A family that nobody here uses must not become a safe disguise.
    model = _with(model, families=sorted(serving.known_families), matcher=before.matcher)
    checks = list(check_candidate(Classifier(model), serving, parts.test))
    _enforce(checks)
    return _with(model, metrics=before.metrics | model.manifest.metrics), checks


def _with(model: Model, **fields: Any) -> Model:
    return replace(model, manifest=replace(model.manifest, **fields))


def _enforce(checks: Sequence[Check], cure: str = "") -> None:
    if failed := [str(check) for check in checks if not check.passed]:
        raise CannotTrain(Outcome.GATE_FAILED, f"not past the gate: {'; '.join(failed)}{cure}")
