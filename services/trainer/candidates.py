"""Makes the best model that a split allows, and measures it."""

from collections.abc import Callable
from dataclasses import replace

from ..learning.classifier import Classifier
from ..learning.model import Model
from .augmentation import AUGMENTATIONS
from .dataset import Split
from .evaluation import acceptance, confusion, score
from .fitting import Recipe, fit

# Told the stage, and the share of the whole that is done.
Progress = Callable[[str, float], None]

# Validation favours an augmentation when it lowers the loss by this much, which the seed alone seldom does.
_WORTHWHILE = 0.01
_STAGES = {"none": "training", "oversampling": "training with oversampling", "gan": "training with the GAN"}


def make_candidate(recipe: Recipe, parts: Split, progress: Progress = lambda *_: None) -> Model:
    """Validation chooses the augmentation. The test rows choose nothing."""
    models = {}
    for done, augmentation in enumerate(AUGMENTATIONS):

        def report(share: float, done: int = done, stage: str = _STAGES[augmentation]) -> None:
            progress(stage, 0.9 * (done + share) / len(AUGMENTATIONS))

        report(0)
        models[augmentation] = fit(replace(recipe, augmentation=augmentation), parts.training, parts.validation, report)
    losses = {name: model.manifest.metrics["validation_loss"] for name, model in models.items()}
    best = models[min(losses, key=lambda name: losses[name] + _WORTHWHILE * (name != "none"))]

    progress("evaluating", 0.9)
    classifier = Classifier(best)
    results = classifier.classify(parts.test)
    metrics = {
        **score(results)._asdict(),
        **acceptance(classifier, parts.training, recipe.seed)._asdict(),
        **{f"{name}_rows": len(rows) for name, rows in parts._asdict().items()},
    }
    report_data = {
        "curves": best.manifest.report["curves"],
        "rows": models["gan"].manifest.report["rows"],
        "validation_losses": losses,
        "confusion": confusion(results),
    }
    return replace(best, manifest=replace(best.manifest, metrics=metrics, report=report_data))
