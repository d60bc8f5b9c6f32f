"""Browsers that show no fingerprint: without consent, or where the operator takes none."""

import pytest

from tests.captures import CHROMIUM, FIREFOX, altered
from tests.embedded import error
from tests.stored import tables_holding

TRUSTED = ("trusted", "enrolled_key")


@pytest.fixture(autouse=True)
async def _by_consent(kenward):
    await kenward.restart(fingerprints="consent")


def key_only(agent):
    agent.capture = None
    return agent


async def captures_stored(kenward):
    await kenward.settle()
    return await tables_holding(kenward.database, "colorDepth", "colour depth")


async def test_a_key_alone_enrols_and_stays_trusted_through_an_update(kenward):
    agent = await kenward.log_in(agent=key_only(kenward.agent()), strong=True)
    agent.user_agent = agent.user_agent.replace("Chrome/1", "Chrome/2")
    await agent.must("renew")
    assert (await kenward.read(agent)).allowed
    assert await kenward.trust(await kenward.log_in(agent=agent)) == TRUSTED
    assert await captures_stored(kenward) == set()
    assert await kenward.trust(await kenward.log_in(agent=key_only(kenward.agent()))) == ("unknown", "not_enrolled")
    assert error(await agent.call("observe")) == (400, "invalid_argument")


async def test_its_first_fingerprint_binds_it_from_then_on(kenward):
    agent = await kenward.log_in(agent=key_only(kenward.agent()), strong=True)
    agent.show(CHROMIUM)
    await agent.must("renew")
    assert await kenward.trust(agent) == TRUSTED
    await kenward.settle()
    agent.show(FIREFOX)
    await agent.must("renew")
    assert await kenward.trust(agent) == ("unknown", "verdict_stands")


async def test_dropping_a_fingerprint_takes_a_step_up_which_deletes_it(kenward, owner):
    await key_only(owner).must("renew")
    assert await kenward.trust(owner) == ("unknown", "fingerprint_unjudged")
    assert await kenward.trust(await kenward.log_in(agent=owner)) == ("unknown", "fingerprint_unjudged")
    await kenward.enrol(owner)
    assert await kenward.trust(owner) == TRUSTED
    assert await captures_stored(kenward) == {"links"}


async def test_a_browser_enrolled_by_its_key_does_not_keep_the_others_from_being_recognised(kenward, owner):
    await kenward.log_in(agent=key_only(kenward.agent()), strong=True)
    assert await kenward.trust(await kenward.log_in()) == ("familiar", "resembles_enrolled")


async def test_with_fingerprints_off_none_is_taken_and_no_one_is_locked_out(kenward, owner):
    await kenward.restart(fingerprints="never")
    await owner.must("renew")
    assert await kenward.trust(owner) == TRUSTED
    assert error(await owner.call("observe")) == (400, "invalid_argument")
    other = await kenward.log_in("clerk", kenward.agent(FIREFOX))
    await kenward.admin.approve("clerk", (await other.must("ask"))["approval_code"])
    assert await kenward.trust(other) == TRUSTED
    assert await captures_stored(kenward) == {"links"}
    assert await tables_holding(kenward.database, "gecko") == set()


async def test_a_first_fingerprint_that_is_spoofed_lowers_it(kenward):
    agent = await kenward.log_in(agent=key_only(kenward.agent()), strong=True)
    agent.show(altered(CHROMIUM, kenward.agent(FIREFOX).user_agent))
    await agent.must("renew")
    assert await kenward.trust(agent) == ("unknown", "verdict_stands")


async def test_by_default_a_key_alone_is_refused(kenward, owner):
    await kenward.restart(fingerprints="always")
    assert error(await key_only(owner).call("renew")) == (400, "invalid_argument")
