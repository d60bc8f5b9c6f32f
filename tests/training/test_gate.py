from dataclasses import replace

import pytest

from kenward.learning.classifier import Classifier
from kenward.learning.loading import references
from kenward.learning.manifest import STARTER
from kenward.learning.model import read_model
from kenward.trainer import augmentation, candidates
from kenward.trainer.dataset import Split
from kenward.trainer.fitting import Recipe
from kenward.trainer.gate import check_candidate
from kenward.trainer.outcomes import CannotTrain
from kenward.trainer.pipeline import train
from tests.population import AGENTS, captures, of_engine, poison, samples

SERVING = Classifier(read_model(STARTER.read_bytes()))
RECIPE = Recipe(steps=300)


@pytest.fixture(autouse=True)
def _a_quick_gan(monkeypatch):
    monkeypatch.setattr(augmentation, "_GAN_STEPS", 20)


def run(*groups, accept_disputed=False):
    return read_model(train(RECIPE, samples(captures(60), *groups), SERVING, accept_disputed, lambda *_: None))


def refusal(*groups, **options):
    with pytest.raises(CannotTrain) as caught:
        run(*groups, **options)
    assert caught.value.outcome == "gate_failed"
    return str(caught.value)


def test_a_little_poison_is_not_learned_from():
    metrics = run(poison(3)).manifest.metrics
    assert metrics["training_rows"] + metrics["validation_rows"] + metrics["test_rows"] == 60 + len(references())


def test_a_poisoned_batch_does_not_pass():
    assert "disputes: 50.00%" in refusal(poison(60))


def test_nor_does_it_when_the_operator_accepts_disputed_examples():
    assert "on reference browsers" in refusal(poison(60), accept_disputed=True)


def test_nor_does_poison_that_claims_an_engine_which_the_serving_model_cannot_dispute():
    explorer = "Mozilla/5.0 (Windows NT 10.0; Trident/7.0; rv:11.0) like Gecko"
    assert "false spoof alarms on reference browsers" in refusal(captures(1500, of_engine("Chrome/"), explorer))


def test_nor_does_poison_that_renames_a_family_within_its_engine():
    assert "balanced accuracy on reference" in refusal(captures(200, of_engine("Chrome/"), AGENTS["Opera"][2]))


def test_a_model_that_accepts_noise_does_not_pass():
    manifest = replace(SERVING.model.manifest, metrics={"uniform_acceptance": 0.002})
    checks = check_candidate(Classifier(replace(SERVING.model, manifest=manifest)), SERVING, references())
    assert [check.name for check in checks if not check.passed] == ["uniform random inputs accepted"]


@pytest.mark.parametrize(("gan_loss", "kept"), [(0.1, "gan"), (0.295, "none")])
def test_augmentation_is_kept_only_where_validation_favours_it(monkeypatch, gan_loss, kept):
    def fit(recipe, *_):
        loss = {"none": 0.3, "oversampling": 0.4, "gan": gan_loss}[recipe.augmentation]
        changes = {"augmentation": recipe.augmentation, "metrics": {"validation_loss": loss}}
        return replace(SERVING.model, manifest=replace(SERVING.model.manifest, **changes))

    monkeypatch.setattr(candidates, "fit", fit)
    assert candidates.make_candidate(RECIPE, Split(*[list(references())] * 3)).manifest.augmentation == kept
