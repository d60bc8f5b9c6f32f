"""The matcher's training, on simulated browsers."""

import random
from dataclasses import asdict, replace

import pytest

from benchmarks.population import history
from kenward.common.clock import DAY
from kenward.learning.captures import read_capture
from kenward.learning.classifier import Classifier
from kenward.learning.manifest import STARTER
from kenward.learning.matcher import PUBLISHED, Likeness, compare
from kenward.learning.model import read_model
from kenward.trainer import pairs
from kenward.trainer.dataset import Sample
from kenward.trainer.fitting import Recipe
from kenward.trainer.matching import Aims, _within_budget, fit_matcher
from kenward.trainer.outcomes import CannotTrain
from kenward.trainer.pipeline import train
from tests.captures import CHROMIUM

SERVING = Classifier(read_model(STARTER.read_bytes()))
AIMS = Aims(false_match_budget=0.005, crowd_subjects=5)


@pytest.fixture(autouse=True)
def _less_work(monkeypatch):
    monkeypatch.setattr(pairs, "_GAN_STEPS", 150)
    monkeypatch.setattr(pairs, "_MOST_PAIRS", 1500)


def deployment(browsers, family=""):
    return [
        Sample(read_capture(visit.capture()), f"subject-{number}", f"browser-{number}", int(visit.day * DAY))
        for number in range(browsers)
        for visit in history(5, number, visits=3)
        if family in visit.user_agent
    ]


def test_it_learns_what_changes_and_what_does_not():
    weights, metrics, checks = fit_matcher(Recipe(), deployment(400), SERVING.weights, AIMS)
    assert all(check.passed for check in checks)
    assert metrics["recognition_rate"] > 0.9
    assert metrics["false_match_rate"] <= 0.005
    # In the simulator a screen changes 25 times as often as a language does.
    assert weights.bits["language: different"] < weights.bits["screen size: different"] <= 0
    assert "user agent: same" not in weights.bits


def test_the_threshold_is_the_lowest_within_the_budget():
    alike = pairs.same_browser(deployment(200))

    def matched(weights):
        return sum(compare(older, newer, weights, gap).likeness is Likeness.MATCH for older, newer, gap in alike)

    strict = _within_budget(SERVING.weights, alike, Aims(0.1, 5))
    assert matched(strict) <= 0.1 * len(alike) < matched(replace(strict, match_bits=strict.match_bits - 0.02))
    assert _within_budget(SERVING.weights, alike, Aims(0.999, 5)).match_bits == PUBLISHED.match_bits


def test_only_the_key_labels_a_pair():
    samples = deployment(60)
    owner = {id(one.fingerprint): one for one in samples}
    assert {owner[id(a)].browser == owner[id(b)].browser for a, b, _ in pairs.same_browser(samples)} == {True}
    negatives = pairs.strangers(samples, (), random.Random(0)) + pairs.lookalikes(samples, ())
    assert {owner[id(a)].subject == owner[id(b)].subject for a, b, _ in negatives} == {False}


def test_the_gan_draws_changes_like_the_real_ones():
    real = pairs.same_browser(deployment(150))
    drawn = [{term.grade.key for term in one} for one in pairs.drifted(real, PUBLISHED, "cpu", random.Random(0))]
    assert len(drawn) == len(real)
    assert sum("graphics card: same" in one for one in drawn) > 0.8 * len(drawn)
    assert len(set(map(frozenset, drawn))) > 3


def test_pairs_that_are_not_one_browser_do_not_teach_it_to_match_strangers():
    samples = deployment(400)
    keys = random.Random(0).sample([one.browser for one in samples], len(samples))
    shuffled = [one._replace(browser=key, subject=key) for one, key in zip(samples, keys, strict=True)]
    weights = fit_matcher(Recipe(), shuffled, SERVING.weights, AIMS).weights
    strangers = pairs.strangers(samples, pairs.crowds(samples, 5), random.Random(1))
    assert sum(compare(a, b, weights).likeness is Likeness.MATCH for a, b, _ in strangers) <= 0.005 * len(strangers)


def test_where_everyone_uses_one_family_the_matcher_is_published_with_the_serving_classifier():
    model = read_model(train(Recipe(), AIMS, deployment(400, "Chrome"), SERVING, False, lambda *_: None).to_file())
    assert model.manifest.classes == SERVING.model.manifest.classes
    assert "one class only" in model.manifest.report["unchanged"]["classifier"]
    assert asdict(Classifier(model).weights) != asdict(SERVING.weights)


def test_too_few_changes_are_named():
    with pytest.raises(CannotTrain, match="100 changes"):
        fit_matcher(Recipe(), deployment(30), SERVING.weights, AIMS)


def test_two_pairs_of_twins_do_not_raise_the_threshold_above_everyone():
    samples, rare = deployment(300), read_capture(CHROMIUM.read_bytes())
    last = sorted({one.browser: one.time_ms for one in samples}.values())
    times = [last[len(last) * share // 100] for share in (72, 73, 90, 91)]
    twins = [Sample(rare, f"twin-{number}", f"twin-{number}", time) for number, time in enumerate(times)]
    _, metrics, checks = fit_matcher(Recipe(), samples + twins, SERVING.weights, Aims(0.0001, 5))
    assert metrics["recognition_rate"] > 0.8
    assert "changed browsers recognised" in {check.name for check in checks}
