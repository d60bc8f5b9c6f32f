"""Hiding gains a thief nothing, and costs an honest browser as little as it can."""

import random
from itertools import combinations

import pytest

from kenward.learning.attributes import ATTRIBUTES
from kenward.learning.captures import Dialect, Fingerprint, fill_gaps, read_capture
from kenward.learning.matcher import Likeness, compare
from tests.captures import CHROMIUM, FIREFOX, altered
from tests.learning.machines import EVERYDAY, NEW_CANVAS, OTHER_FONTS, OTHER_GPU, STOLEN, hiding

KEEPS_TRUST = (Likeness.MATCH, Likeness.PLAUSIBLE)
NOISE = {"geometry": "unstable", "text": "unstable"}
FONTS = ["Arial", "Futura", "Lato", "Optima", "Ubuntu", "Verdana"]
SHOWING_ALL = {"fonts": FONTS, "webGlBasics": {"rendererUnmasked": "Intel Iris Xe"}, "hardwareConcurrency": 4}
RESISTING = {
    "webGlBasics": -1,
    "canvas": NOISE,
    "timezone": "Atlantic/Reykjavik",
    "screenResolution": [1400, 900],
    "languages": [["en-GB"]],
}


def fingerprint(path=CHROMIUM, **values):
    return read_capture(altered(path, **values))


def likeness(**values):
    return compare(fingerprint(), fingerprint(**values)).likeness


@pytest.mark.parametrize(
    "hidden",
    [["webGlBasics"], ["webGlBasics", "canvas"], ["hardwareConcurrency", "deviceMemory"]],
    ids="+".join,
)
def test_hiding_what_would_contradict_is_withheld(hidden):
    assert likeness(**STOLEN) is Likeness.CONTRADICTION
    assert likeness(**hiding(STOLEN, hidden)) is Likeness.WITHHELD


def test_hiding_the_system_is_withheld_though_all_else_agrees():
    comparison = compare(fingerprint(), fingerprint(platform=None, userAgentData={"brands": ["Chromium"]}))
    assert comparison.likeness is Likeness.WITHHELD
    assert "operating system" in comparison.summary


def test_an_emptied_list_of_fonts_is_hidden():
    owner = fingerprint(fonts=["Lato"])
    assert compare(owner, fingerprint(fonts=OTHER_FONTS, webGlBasics=OTHER_GPU)).likeness is Likeness.CONTRADICTION
    assert compare(owner, fingerprint(fonts=[], webGlBasics=OTHER_GPU)).likeness is Likeness.WITHHELD
    assert fill_gaps(fingerprint(fonts=[]), owner) == owner


def test_a_pile_of_differences_is_not_plausible():
    pile = ["webGlBasics", "canvas", "fonts", "screenResolution", "timezone", "languages"]
    assert likeness(**{name: STOLEN[name] for name in pile}) is Likeness.WITHHELD


def test_one_unchanged_distinctive_attribute_does_not_excuse_any_pile():
    everyday = {name: value for event in EVERYDAY.values() for name, value in event.items()}
    assert likeness(**everyday, hardwareConcurrency=16, deviceMemory=4, fonts=["Lato"]) is Likeness.WITHHELD


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"webGlBasics": -1, "webGlExtensions": -1}, Likeness.MATCH),
        ({"canvas": NOISE, "audio": -4}, Likeness.MATCH),
        ({"webGlBasics": OTHER_GPU, "canvas": NEW_CANVAS}, Likeness.PLAUSIBLE),
        ({"canvas": NOISE, "audio": 123.9, "hardwareConcurrency": 3, "deviceMemory": 2}, Likeness.PLAUSIBLE),
    ],
    ids=["WebGL lost", "noise", "new graphics card", "Brave's shields"],
)
def test_an_honest_loss_or_refit_keeps_trust_among_any_three_everyday_changes(change, expected):
    assert likeness(**change) is expected
    for events in combinations(EVERYDAY, 3):
        everyday = {name: value for event in events for name, value in EVERYDAY[event].items()}
        assert likeness(**everyday | change) in KEEPS_TRUST, events


def test_resisting_fingerprinting_still_matches():
    before = SHOWING_ALL | {"canvas": NEW_CANVAS}
    resisting = fingerprint(FIREFOX, **before | RESISTING)
    assert compare(fingerprint(FIREFOX, **before), resisting).likeness is Likeness.MATCH
    assert compare(resisting, resisting).likeness is Likeness.MATCH


def test_answering_in_the_older_dialect_neither_keeps_trust_nor_erases_anything():
    owner = fingerprint()
    older = Fingerprint(Dialect.V2, owner.values)
    assert compare(owner, older).likeness is Likeness.WITHHELD
    sparse = Fingerprint(Dialect.V2, tuple(None if row.portable else "other" for row in ATTRIBUTES))
    assert fill_gaps(sparse, owner) == owner


@pytest.mark.parametrize("path", [CHROMIUM, FIREFOX], ids=["chromium", "firefox"])
def test_no_hiding_in_one_step_or_several_gets_another_machine_accepted(path):
    rng = random.Random(1)
    differences = STOLEN | EVERYDAY["zoom"] | {"architecture": 127}
    machines = 0
    while machines < 150:
        own = SHOWING_ALL if rng.random() < 0.5 else {}
        fonts = {"fonts": rng.choice([OTHER_FONTS, STOLEN["fonts"], FONTS[1:]])}
        machine = own | {name: value for name, value in (differences | fonts).items() if rng.random() < 0.6}
        step_up = fingerprint(path, **own)
        if compare(step_up, fingerprint(path, **machine)).likeness in KEEPS_TRUST:
            continue
        machines += 1
        # Only an accepted fingerprint moves the reference, so where no first step succeeds, no series does.
        for _ in range(30):
            hidden = rng.sample([*differences, "userAgentData", "osCpu", "platform"], rng.randint(1, 7))
            shown = fingerprint(path, **hiding(machine, hidden))
            assert compare(step_up, shown).likeness not in KEEPS_TRUST, (machine, hidden)
