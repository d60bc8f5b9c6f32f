import pytest
from hypothesis import given
from hypothesis import strategies as st

from kenward.learning.captures import Fingerprint
from kenward.learning.features import claim_of
from kenward.trainer.dataset import Sample, learnable, split
from kenward.trainer.outcomes import CannotTrain
from tests.population import AGENTS, captures, of_engine, samples

KINDS = [samples(captures(1, of_engine(token)))[0].fingerprint for token in ("Chrome/", "Firefox/")]


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 1000)), min_size=1))
def test_a_browser_is_in_one_part_and_each_class_is_split_by_time(visits):
    every = [
        Sample(Fingerprint(KINDS[0].dialect, KINDS[browser % 2].values), "subject", str(browser), time)
        for browser, time in visits
    ]
    place = {id(one): number for number, part in enumerate(split(every)) for one in part}
    assert len(place) == len(every)
    parts = {one.browser: place[id(one.fingerprint)] for one in every}
    assert all(parts[one.browser] == place[id(one.fingerprint)] for one in every)
    last = {one.browser: one.time_ms for one in sorted(every, key=lambda one: one.time_ms)}
    for kind in (0, 1):
        in_order = sorted((last[browser], part) for browser, part in parts.items() if int(browser) % 2 == kind)
        assert [part for _, part in in_order] == sorted(part for _, part in in_order)
        if len(in_order) >= 3:
            assert {part for _, part in in_order} == {0, 1, 2}


def test_one_subject_cannot_make_up_a_class():
    invented = [one._replace(subject="one") for one in samples(captures(16, user_agent=AGENTS["Opera"][2]))]
    kept = learnable(samples(captures(40)) + invented)
    assert {claim_of(one.fingerprint).family for one in kept} == {"chrome", "firefox", "safari"}


@pytest.mark.parametrize(
    ("given_captures", "outcome"),
    [([], "too_few_examples"), (captures(12), "too_few_examples"), (captures(40, of_engine("Firefox/")), "one_class")],
)
def test_what_cannot_be_learned_from_is_named(given_captures, outcome):
    with pytest.raises(CannotTrain) as caught:
        learnable(samples(given_captures))
    assert caught.value.outcome == outcome
