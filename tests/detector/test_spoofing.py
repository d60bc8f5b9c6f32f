"""What the classifier's findings do to trust."""

import sqlalchemy as sa

from kenward.policy.tables import audit_chains
from tests.captures import CHROMIUM, altered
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
    [(last,)] = await kenward.database.rows(sa.select(audit_chains.c.last_sequence).filter_by(writer="changes"))
    record = await kenward.audit_record(f"changes-{last}")
    [comparison] = [step["comparison"] for step in record["steps"]]
    assert comparison["likeness"] == "LIKENESS_SPOOFED"
    assert comparison["classification"]["detected_engine"] == "blink"
    assert "+starter-" in comparison["model_version"]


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
