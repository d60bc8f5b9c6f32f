"""What the detector's findings do to trust."""

from kenward.policy.sessions import standing
from tests.captures import CHROMIUM, FIREFOX, altered
from tests.embedded import POLICY
from tests.population import AGENTS

AS_FIREFOX = altered(CHROMIUM, AGENTS["Firefox"][2])


async def test_an_enrolled_browser_that_starts_to_lie_is_lowered_until_it_steps_up(kenward, owner):
    owner.show(AS_FIREFOX)
    await owner.must("renew")
    assert await kenward.trust(owner) == ("unknown", "verdict_stands")
    [browser] = (await kenward.admin.get_subject("director")).browsers
    assert browser.verdict == "This browser says that it is firefox on gecko, but its engine is blink."

    await kenward.enrol(owner)
    owner.show(altered(CHROMIUM, AGENTS["Firefox"][2], timezone="Asia/Tokyo"))
    await owner.must("renew")
    assert owner.trust == "trusted"


async def test_a_lie_in_an_observation_gives_a_verdict_that_names_the_model(kenward, owner):
    owner.show(AS_FIREFOX)
    await owner.must("observe")
    assert await kenward.trust(owner) == ("unknown", "verdict_stands")
    assessment = await kenward.last_assessment()
    assert assessment["findings"][0]["kind"] == "spoofed"
    assert assessment["classification"]["detected_engine"] == "blink"
    assert assessment["model_version"].startswith("starter-")


async def test_a_lie_is_not_excused_by_an_earlier_one_that_no_step_up_accepted(kenward, owner):
    owner.show(altered(CHROMIUM, AGENTS["Firefox"][2].replace("Firefox", "SeaMonkey")))
    assert (await owner.must("renew"))["trust"] == "trusted"
    await kenward.settle()
    owner.show(AS_FIREFOX)
    assert (await owner.must("renew"))["trust"] == "unknown"


async def test_a_spoofed_browser_is_not_familiar(kenward):
    """The matcher alone takes these two for one browser, since both call themselves Chrome on an Apple system."""
    honest, lying = (altered(CHROMIUM, AGENTS[name][2]) for name in ("Chrome on a Mac", "Chrome on iOS"))
    await kenward.log_in(agent=kenward.agent(honest), strong=True)
    assert (await kenward.log_in(agent=kenward.agent(honest))).trust == "familiar"
    assert (await kenward.log_in(agent=kenward.agent(lying))).trust == "unknown"


async def test_asking_for_the_desktop_site_is_no_lie(kenward):
    phone = {"platform": "Linux armv81", "plugins": [], "touchSupport": {"maxTouchPoints": 5}}
    agent = await kenward.log_in(agent=kenward.agent(altered(CHROMIUM, AGENTS["Android"][2], **phone)), strong=True)
    agent.show(altered(CHROMIUM, AGENTS["Chrome"][2], **phone | {"platform": "Linux x86_64"}))
    await agent.must("renew")
    assert agent.trust == "trusted"


async def test_attributes_that_do_not_belong_together_are_not_accepted_as_a_change(kenward, owner):
    odd = {"privateClickMeasurement": "0", "invertedColors": False, "vendorFlavors": [], "reducedTransparency": None}
    owner.show(altered(CHROMIUM, hardwareConcurrency=64, languages=[["en-US"], ["en-US"]], audio=35.7, **odd))
    await owner.must("renew")
    assert await kenward.trust(owner) == ("unknown", "fingerprint_unjudged")
    owner.show(altered(CHROMIUM, hardwareConcurrency=64))
    await owner.must("renew")
    assert owner.trust == "trusted"


async def test_a_header_that_contradicts_the_page_is_a_verdict(kenward, owner):
    owner.user_agent = AGENTS["Chrome on a Mac"][2]
    await owner.must("observe")
    assert await kenward.trust(owner) == ("unknown", "verdict_stands")
    assert kenward.metric("verdicts_total", kind="tampering") == 1


async def test_automation_is_named_and_lowers_only_if_the_policy_says_so(kenward, owner):
    owner.show(altered(CHROMIUM, automation=["webdriver"]))
    await owner.must("observe")
    assert (await owner.must("renew"))["trust"] == "trusted"
    findings = (await kenward.last_assessment())["findings"]
    assert {one["name"]: one.get("accepted", False) for one in findings} == {"headless": True, "webdriver": False}

    await kenward.admin.apply_policy(POLICY + "verdicts: [Automation]")
    await owner.must("observe")
    assert await kenward.trust(owner) == ("unknown", "verdict_stands")


async def test_a_kind_that_the_policy_leaves_out_lowers_nothing_and_raises_nothing(kenward, owner):
    await kenward.admin.apply_policy(POLICY + "verdicts: []")
    owner.show(AS_FIREFOX)
    assert (await owner.must("renew"))["trust"] == "trusted"
    owner.show(FIREFOX)
    await owner.must("renew")
    assert await kenward.trust(owner) == ("unknown", "fingerprint_unjudged")


async def test_verdicts_on_strangers_are_bounded_and_push_out_no_enrolled_browser(kenward, owner, monkeypatch):
    monkeypatch.setattr(standing, "MOST_BROWSERS", 3)
    for _ in range(5):
        await kenward.log_in(agent=kenward.agent(AS_FIREFOX))
    await kenward.log_in(strong=True)
    browsers = (await kenward.admin.get_subject("director")).browsers
    assert sorted((one.enrolled, bool(one.verdict)) for one in browsers) == [(False, True)] * 3 + [(True, False)] * 2
