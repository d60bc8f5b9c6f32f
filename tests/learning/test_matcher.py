import re
from itertools import combinations
from pathlib import Path

import orjson
import pytest

from kenward.learning.attributes import MATCHED
from kenward.learning.captures import read_capture
from kenward.learning.matcher import Likeness, compare
from tests.captures import CHROMIUM, FIREFOX, altered
from tests.learning.machines import EVERYDAY, NEW_CANVAS, OTHER_FONTS, OTHER_GPU, OTHER_MACHINE

both_browsers = pytest.mark.parametrize("path", [CHROMIUM, FIREFOX], ids=["chromium", "firefox"])

ANDROID = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 Chrome/156.0.0.0 Mobile Safari/537.36"


def between(older: bytes, newer: bytes):
    return compare(read_capture(older), read_capture(newer))


def after(path, user_agent=None, **values):
    return between(path.read_bytes(), altered(path, user_agent, **values))


def user_agent_of(path):
    return orjson.loads(path.read_bytes())["userAgent"]


def only(path, *names):
    capture = orjson.loads(path.read_bytes())
    return orjson.dumps(capture | {"components": {name: capture["components"][name] for name in names}})


def bits(comparison, *names):
    return sum(row.bits for row in comparison.evidence if row.attribute in names)


@both_browsers
@pytest.mark.parametrize("events", [e for n in range(4) for e in combinations(EVERYDAY, n)], ids="+".join)
def test_up_to_three_everyday_changes_still_match(path, events):
    values = {name: value for event in events for name, value in EVERYDAY[event].items()}
    user_agent = re.sub(r"15\d\.0", "160.0", user_agent_of(path)) if "update" in events else None
    assert after(path, user_agent, **values).likeness is Likeness.MATCH


@pytest.mark.parametrize(
    ("path", "values"),
    [
        (FIREFOX, {"hardwareConcurrency": 2}),
        (CHROMIUM, {"deviceMemory": 8}),
        (CHROMIUM, {"screenResolution": [600, 800]}),
        (
            CHROMIUM,
            {"webGlBasics": {"rendererUnmasked": "Google SwiftShader Device (Subzero), Vulkan 1.4.1"}},
        ),
    ],
    ids=["rounded cores", "capped memory", "rotation", "driver update"],
)
def test_another_way_to_report_the_same_hardware_costs_nothing(path, values):
    assert after(path, **values) == after(path)


def test_a_newly_installed_font_still_matches():
    assert after(FIREFOX, fonts=["Bitstream Vera Sans Mono", "Calibri"]).likeness is Likeness.MATCH
    longer, swapped = [*OTHER_FONTS, "Arial", "Futura"], [*OTHER_FONTS, "Arial", "Optima"]
    assert between(altered(FIREFOX, fonts=longer), altered(FIREFOX, fonts=swapped)).likeness is Likeness.MATCH


@pytest.mark.parametrize(
    "values",
    [{"webGlBasics": OTHER_GPU, "canvas": NEW_CANVAS}, {"fonts": OTHER_FONTS}, {"hardwareConcurrency": 8}],
    ids=["graphics card", "fonts", "cores"],
)
def test_one_rare_change_is_plausible_even_among_everyday_ones(values):
    assert after(CHROMIUM, **values).likeness is Likeness.PLAUSIBLE
    assert after(CHROMIUM, **EVERYDAY["monitor"] | EVERYDAY["update"] | values).likeness is Likeness.PLAUSIBLE


@both_browsers
def test_another_machine_with_the_same_browser_and_system_contradicts(path):
    assert after(path, **OTHER_MACHINE).likeness is Likeness.CONTRADICTION


@pytest.mark.parametrize(("victim", "thief"), [(CHROMIUM, FIREFOX), (FIREFOX, CHROMIUM)])
def test_another_engine_contradicts_with_the_user_agent_copied(victim, thief):
    comparison = between(victim.read_bytes(), altered(thief, user_agent_of(victim)))
    assert comparison.likeness is Likeness.CONTRADICTION
    assert "browser engine" in comparison.summary


@pytest.mark.parametrize(
    "values",
    [{"platform": "Win32"}, {"platform": "MacIntel"}, {"userAgentData": {"platform": "Android"}}],
    ids=["windows", "mac", "android"],
)
def test_another_system_contradicts_though_all_else_agrees(values):
    assert after(CHROMIUM, **values).likeness is Likeness.CONTRADICTION


def test_a_phone_that_asks_for_the_desktop_site_still_matches():
    touch = {"maxTouchPoints": 5}
    phone = altered(CHROMIUM, ANDROID, userAgentData={"platform": "Android"}, touchSupport=touch)
    assert between(phone, altered(CHROMIUM, touchSupport=touch)).likeness is Likeness.MATCH


def test_the_user_agent_can_stop_a_match_but_earns_nothing():
    edge = after(CHROMIUM, user_agent_of(CHROMIUM).replace("Headless", "") + " Edg/156.0.0.0")
    assert edge.likeness is Likeness.PLAUSIBLE
    assert edge.score == after(CHROMIUM).score
    assert between(CHROMIUM.read_bytes(), only(CHROMIUM)).score == 0


def test_attributes_that_agree_together_count_for_less_than_twice_the_strongest():
    same = after(CHROMIUM)
    together = bits(same, "graphics card", "drawing of shapes", "drawing of text")
    assert bits(same, "graphics card") < together < 2 * bits(same, "graphics card")


def test_one_event_counts_once_however_much_it_moves():
    moved = bits(after(CHROMIUM, **EVERYDAY["monitor"]), "screen size", "colour depth", "touch screen")
    assert moved == pytest.approx(bits(after(CHROMIUM, screenResolution=[1, 2]), "screen size"))
    assert moved < 0


@both_browsers
def test_hiding_everything_is_withheld(path):
    assert between(path.read_bytes(), only(path)).likeness is Likeness.WITHHELD


def test_hiding_most_is_withheld_though_the_rest_agrees():
    hidden = dict.fromkeys(["canvas", "webGlBasics", "audio", "screenResolution", "fontPreferences"])
    comparison = after(CHROMIUM, **hidden)
    assert comparison.likeness is Likeness.WITHHELD
    assert "graphics card" in comparison.summary
    assert between(altered(CHROMIUM, **hidden), CHROMIUM.read_bytes()).likeness is Likeness.PLAUSIBLE


def test_what_little_is_shown_can_still_contradict():
    assert between(CHROMIUM.read_bytes(), only(FIREFOX, "osCpu")).likeness is Likeness.CONTRADICTION


def test_nearly_empty_captures_do_not_match():
    sparse = only(CHROMIUM, "fonts", "canvas", "languages", "platform")
    assert between(sparse, sparse).likeness is Likeness.WITHHELD


def test_what_a_thief_can_guess_earns_no_match():
    assert after(CHROMIUM, canvas=None, webGlBasics=None, fonts=None).likeness is Likeness.WITHHELD
    bare = {"webGlBasics": None, "fonts": None}
    redrawn = altered(CHROMIUM, canvas=NEW_CANVAS, **bare)
    assert between(altered(CHROMIUM, **bare), redrawn).likeness is Likeness.PLAUSIBLE


def test_a_low_score_is_no_match_though_every_change_is_an_everyday_one():
    values = {name: value for event in EVERYDAY.values() for name, value in event.items()}
    assert after(FIREFOX, **values).likeness is Likeness.PLAUSIBLE


@pytest.mark.parametrize("values", [OTHER_MACHINE, EVERYDAY["travel"], {"fonts": OTHER_FONTS}])
def test_the_evidence_explains_the_score_and_the_summary_quotes_no_value(values):
    comparison = after(CHROMIUM, **values)
    assert sorted(row.attribute for row in comparison.evidence) == sorted(row.name for row in MATCHED)
    assert sum(row.bits for row in comparison.evidence) == pytest.approx(comparison.score)
    assert min(comparison.evidence, key=lambda row: row.bits).attribute in comparison.summary
    assert re.fullmatch(r"This [a-z ,:]+\.", comparison.summary)


def test_the_manual_gives_the_weights_in_use():
    manual = (Path(__file__).parents[2] / "docs" / "fingerprints.md").read_text()
    for row in MATCHED:
        same, different = row.levels[0], row.levels[-1]
        figures = f"{same.m:.4g} | {same.u:.2f} | {same.bits:+.1f} | {different.bits:+.1f}"
        assert f"| {row.name} | {row.group.name.lower()} | {row.cause.name.lower()} | {figures} |" in manual
