"""What the matcher knows of how browsers change: versions, gaps, history, rarity and noise."""

import pytest

from kenward.learning.buckets import buckets_of
from kenward.learning.captures import pack, read_capture, unpack
from kenward.learning.matcher import Likeness, compare
from kenward.learning.scoring import Weights
from kenward.trainer.regression import count_frequencies
from tests.captures import CHROMIUM, FIREFOX, altered
from tests.learning.machines import EVERYDAY, NEW_CANVAS, OTHER_FONTS, OTHER_GPU, OTHER_MACHINE
from tests.population import AGENTS

CHROME = AGENTS["Chrome"][2]


def fingerprint(user_agent=CHROME, **values):
    return read_capture(altered(CHROMIUM, user_agent, **values))


def bits(comparison, name):
    return next(row.bits for row in comparison.evidence if row.attribute == name)


def test_versions_go_up_and_not_down():
    older, newer = fingerprint(CHROME.replace("156", "150")), fingerprint()
    assert compare(older, newer).score == compare(older, older).score
    back = compare(newer, older, history=[older])
    assert (back.likeness, "browser version" in back.summary) == (Likeness.PLAUSIBLE, True)


@pytest.mark.parametrize(
    "user_agent", [CHROME.replace("156.0.0.0", "156.0.8078.159"), CHROME.replace("X11;", "X11; Ubuntu 26.04;")]
)
def test_a_reduced_user_agent_or_a_system_update_costs_nothing(user_agent):
    assert compare(fingerprint(user_agent), fingerprint()) == compare(fingerprint(), fingerprint())


def test_daylight_saving_costs_nothing():
    winter, summer = (
        read_capture(b'{"components": {"timezone": "Europe/Paris", "timezoneOffset": %d}}' % offset)
        for offset in (-60, -120)
    )
    assert compare(winter, summer) == compare(winter, winter)


def test_a_longer_gap_excuses_more_but_never_another_machine_or_engine():
    owner, refitted = fingerprint(), fingerprint(webGlBasics=OTHER_GPU, fonts=OTHER_FONTS)
    scores = [compare(owner, refitted, gap_days=days).score for days in (0, 60, 365)]
    assert scores[0] < scores[1] < scores[2]
    assert compare(owner, refitted).likeness is Likeness.CONTRADICTION
    assert compare(owner, refitted, gap_days=365).likeness is Likeness.PLAUSIBLE
    for other in (fingerprint(**OTHER_MACHINE), read_capture(altered(FIREFOX, CHROME))):
        assert compare(owner, other, gap_days=10_000).likeness is Likeness.CONTRADICTION


def test_a_value_from_the_history_is_the_same():
    undocked, docked = fingerprint(), fingerprint(webGlBasics=OTHER_GPU, **EVERYDAY["monitor"])
    assert compare(undocked, docked).likeness is Likeness.PLAUSIBLE
    assert compare(undocked, docked, history=[docked]) == compare(docked, docked)


def test_a_rare_value_counts_for_more_and_one_that_everyone_has_for_nothing():
    common, rare = fingerprint(), fingerprint(webGlBasics=OTHER_GPU)
    shown = [(str(number), common) for number in range(200)] + [("one", rare)] * 50
    weights = Weights(frequencies=count_frequencies(shown))
    usual = bits(compare(common, common), "graphics card")
    assert bits(compare(rare, rare, weights), "graphics card") > usual + 2
    assert bits(compare(common, common, weights), "graphics card") == 0
    assert compare(common, common, weights).likeness is Likeness.PLAUSIBLE


def test_no_weights_keep_trust_for_another_machine_or_take_it_from_an_update():
    owner = fingerprint()
    keys = [f"{row.attribute}: {level}" for row in compare(owner, owner).evidence for level in ("same", "different")]
    generous, harsh = (Weights(dict.fromkeys(keys, value)) for value in (50.0, -50.0))
    assert compare(owner, fingerprint(**OTHER_MACHINE), generous).likeness is Likeness.CONTRADICTION
    assert compare(owner, fingerprint(**EVERYDAY["update"]), harsh).likeness is Likeness.PLAUSIBLE


def test_what_brave_makes_up_is_no_evidence_either_way():
    brave = {"userAgentData": {"brands": ["Brave", "Chromium"], "platform": "Linux"}}
    farbled = {"canvas": NEW_CANVAS, "audio": 123.9, "hardwareConcurrency": 3, "deviceMemory": 2}
    one, other = fingerprint(**brave), fingerprint(**brave, **farbled, screenResolution=[1680, 1050])
    assert compare(one, other) == compare(one, one)
    assert compare(one, other).likeness is Likeness.MATCH
    assert buckets_of(one) == buckets_of(other)
    assert compare(fingerprint(), other).likeness is Likeness.WITHHELD


def test_what_safari_withholds_in_a_private_window_is_no_evidence():
    private = fingerprint(canvas={"geometry": "skipped", "text": "skipped"}, audio=-4, screenResolution=None)
    comparison = compare(fingerprint(), private)
    assert comparison.likeness is Likeness.MATCH
    assert bits(comparison, "audio") == bits(comparison, "drawing of text") == 0


@pytest.mark.parametrize("path", [CHROMIUM, FIREFOX])
def test_a_packed_fingerprint_compares_as_the_whole_one(path):
    whole = read_capture(path.read_bytes())
    assert compare(unpack(pack(whole)), whole) == compare(whole, whole)


def test_finding_no_fonts_is_nothing_to_have_in_common():
    blank = fingerprint(fonts=[], webGlBasics=-1, canvas=None)
    assert (compare(blank, blank).likeness, bits(compare(blank, blank), "fonts")) == (Likeness.PLAUSIBLE, 0)
