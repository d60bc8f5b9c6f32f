from dataclasses import replace

import pytest

from kenward.learning.captures import read_capture
from kenward.learning.classifier import Classifier
from kenward.learning.loading import references
from kenward.learning.manifest import STARTER
from kenward.learning.model import read_model
from kenward.trainer import augmentation, candidates, gate
from kenward.trainer.dataset import Sample, Split
from kenward.trainer.fitting import Recipe
from kenward.trainer.gate import check_candidate
from kenward.trainer.matching import Aims
from kenward.trainer.outcomes import CannotTrain
from kenward.trainer.pipeline import train
from tests.captures import FIREFOX, altered
from tests.population import AGENTS, captures, of_engine, poison, samples

SERVING = Classifier(read_model(STARTER.read_bytes()))
RECIPE = Recipe(steps=300)


@pytest.fixture(autouse=True)
def _a_quick_gan(monkeypatch):
    monkeypatch.setattr(augmentation, "_GAN_STEPS", 20)


def run(*groups, of_one=(), accept_disputed=False):
    every = samples(captures(60), *groups) + [one._replace(subject="one", browser="one") for one in samples(of_one)]
    return train(RECIPE, Aims(0.001, 5), every, SERVING, accept_disputed, lambda *_: None)


def rows(model):
    return sum(model.manifest.metrics[f"{part}_rows"] for part in Split._fields) - len(references())


def disguised(count):
    """Firefox, with so much of Chrome that the starter is sure of neither."""
    forged = {"vendor": "Google Inc.", "platform": "Win32", "deviceMemory": 8, "vendorFlavors": ["chrome"]}
    return [altered(FIREFOX, AGENTS["Chrome"][2], osCpu=None, **forged)] * count


def refusal(*groups, **options):
    with pytest.raises(CannotTrain) as caught:
        run(*groups, **options)
    assert caught.value.outcome == "gate_failed"
    return str(caught.value)


def test_a_little_poison_is_not_learned_from():
    assert rows(run(poison(3))) == 60


def test_one_subject_neither_teaches_a_disguise_nor_blocks_the_run():
    assert rows(run(of_one=[*poison(16), *disguised(16)])) == 60


def test_a_disguise_that_looks_like_no_browser_is_not_learned_from_many_either():
    assert rows(run(disguised(20))) == 60


def test_a_model_that_has_learned_to_accept_disguises_does_not_pass():
    every = samples(captures(60)) + [Sample(one, str(n), str(n), n) for n, one in enumerate(gate._disguises() * 3)]
    with pytest.raises(CannotTrain, match="disguised references noticed"):
        train(RECIPE, Aims(0.001, 5), every, SERVING, True, lambda *_: None)


def test_a_family_that_nobody_here_uses_is_still_no_disguise():
    [result] = Classifier(run()).classify([read_capture(altered(FIREFOX, AGENTS["Edge"][2]))])
    assert result.spoofed


def test_a_poisoned_batch_does_not_pass():
    assert "disputes: 50.00%" in refusal(poison(60))


def test_nor_does_it_when_the_operator_accepts_disputed_examples():
    assert "on reference browsers" in refusal(poison(60), accept_disputed=True)


def test_nor_does_poison_that_claims_an_engine_which_the_serving_model_cannot_dispute():
    explorer = "Mozilla/5.0 (Windows NT 10.0; Trident/7.0; rv:11.0) like Gecko"
    assert "false spoof alarms on reference browsers" in refusal(captures(1500, of_engine("Chrome/"), explorer))


def test_an_office_that_mostly_uses_edge_passes():
    assert rows(run(captures(400, of_engine("Chrome/"), AGENTS["Edge"][2]))) == 460


def test_a_model_that_takes_honest_browsers_for_noise_does_not_pass():
    manifest = replace(SERVING.model.manifest, reject_above=-100)
    checks = check_candidate(Classifier(replace(SERVING.model, manifest=manifest)), SERVING, references())
    assert {check.name for check in checks if not check.passed} == {
        "test rows taken for noise",
        "reference browsers taken for noise",
    }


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
