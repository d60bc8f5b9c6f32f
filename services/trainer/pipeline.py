"""One training run: from examples to a model that has passed the gate, or to the reason why there is none."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from ..learning.behaviour.terms import Arrays, Input
from ..learning.classifier import Classifier
from ..learning.loading import references
from ..learning.model import Model
from .candidates import Progress, make_candidate
from .dataset import Sample, learnable, split
from .encoders import fit_encoder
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
    profiles: Mapping[Input, Mapping[str, Arrays]] | None = None,
) -> Model:
    """A part that cannot be improved is carried over from the serving model, and its report says why.

    Raises CannotTrain if none can, or if the classifier fails the gate, which may mean poison.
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
        lacking = None
    except CannotTrain as error:
        unchanged["matcher"] = str(error)

    model = replace(model, encoders=(before := serving.model.encoders))
    for input, own in (profiles or {}).items():
        progress(f"training the {input} encoder", 0.97)
        try:
            encoder, metrics, passed = fit_encoder(input, own, before.get(input, {}), recipe.seed, recipe.device)
            _enforce(passed)
        except CannotTrain as error:
            unchanged[f"{input} encoder"] = str(error)
            continue
        checks, lacking = checks + passed, None
        model = replace(
            _with(model, metrics=model.manifest.metrics | metrics), encoders={**model.encoders, input: encoder}
        )
    if lacking:
        raise lacking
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
