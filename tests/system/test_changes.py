import pytest

from tests.system.changes import walk


@pytest.mark.timeout(600)
@pytest.mark.parametrize("browser", ["chromium", "firefox"])
async def test_a_real_profile_is_known_through_every_harmless_change(browser, tmp_path):
    first, *outcomes = [outcome async for outcome in walk(browser, tmp_path)]
    assert (first.trust, first.trust_without_key) == ("trusted", "trusted")
    # A private window has no key to show.
    expected = {one.step: ("familiar" if "private window" in one.step else "trusted", "familiar") for one in outcomes}
    assert {one.step: (one.trust, one.trust_without_key) for one in outcomes} == expected

    captures = {" ".join(one.step): one.capture for one in outcomes}
    for step in ("travel", "monitor", "zoom", "language", "update"):
        assert captures[step] != captures["restart"], f"{step} changed nothing"
    noised = captures["noise from a script"]["components"]
    assert noised["audio"]["value"] == noised["canvas"]["value"]["text"] == "unstable"
    assert captures["restart"]["components"]["audio"]["value"] > 0
