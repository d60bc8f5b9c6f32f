"""The three ways to enrol a browser, and the many ways not to."""

from dataclasses import replace
from datetime import timedelta

import pytest

from kenward.policy.sessions.standing import MOST_BROWSERS
from tests.captures import FIREFOX
from tests.embedded import error, refusal, why

CODE_INVALID = (403, "code_invalid")


async def test_a_password_never_enrols(kenward):
    agent = await kenward.log_in()
    await kenward.log_in(agent=agent)
    assert await kenward.trust(agent) == ("unknown", "not_enrolled")
    assert why(await kenward.read(agent, "internal")) == ("STEP_UP", "above_ceiling")


async def test_a_strong_login_counts_once(kenward, owner):
    thief = await kenward.log_in(agent=kenward.agent(FIREFOX), login=owner.login)
    assert thief.trust == "unknown"


@pytest.mark.parametrize(("age", "trust"), [(290, "trusted"), (301, "unknown"), (-600, "unknown")])
async def test_a_strong_login_counts_only_within_five_minutes(kenward, age, trust):
    login = kenward.login(strong=True)
    agent = await kenward.log_in(login=replace(login, time=login.time - timedelta(seconds=age)))
    assert agent.trust == trust


async def test_a_strong_login_from_a_fast_clock_does_not_wait_for_a_thief(kenward):
    login = kenward.login(strong=True)
    login = replace(login, time=login.time + timedelta(seconds=90))
    await kenward.log_in(login=login)
    kenward.clock.advance(60)
    assert (await kenward.log_in(login=login)).trust == "unknown"


async def test_an_enrolment_code_works_once_however_it_is_typed(kenward):
    agent, other = await kenward.log_in(), await kenward.log_in(agent=kenward.agent(FIREFOX))
    code = (await kenward.admin.issue_enrolment_code("director")).code
    typed = " " + code.lower().replace("-", " ").replace("0", "o").replace("1", "l")
    assert (await agent.must("enrol", code=typed))["trust"] == "trusted"
    assert error(await other.call("enrol", code=code)) == CODE_INVALID


async def test_an_enrolment_code_is_one_subjects_and_expires(kenward):
    agent, clerk = await kenward.log_in(), await kenward.log_in("clerk")
    code = (await kenward.admin.issue_enrolment_code("director", 60)).code
    assert error(await clerk.call("enrol", code=code)) == CODE_INVALID
    assert error(await agent.call("enrol", code="")) == CODE_INVALID
    kenward.clock.advance(61)
    assert error(await agent.call("enrol", code=code)) == CODE_INVALID


async def test_only_the_subjects_trusted_browser_or_an_administrator_approves(kenward, owner):
    asker, clerk = await kenward.log_in(agent=kenward.agent(FIREFOX)), await kenward.log_in("clerk", strong=True)
    stale = (await asker.must("ask"))["approval_code"]
    code = (await asker.must("ask"))["approval_code"]
    familiar = await kenward.log_in()
    assert familiar.trust == "familiar"
    assert error(await asker.call("enrol", code=code)) == CODE_INVALID
    assert error(await asker.call("approve", code=code)) == (403, "not_trusted")
    assert error(await familiar.call("approve", code=code)) == (403, "not_trusted")
    assert error(await clerk.call("approve", code=code)) == CODE_INVALID
    assert error(await owner.call("approve", code=stale)) == CODE_INVALID
    assert await kenward.trust(asker) == ("unknown", "not_enrolled")

    await owner.must("approve", code=code)
    assert await kenward.trust(asker) == ("trusted", "enrolled_key")
    await kenward.admin.approve("director", (await familiar.must("ask"))["approval_code"])
    assert await kenward.trust(familiar) == ("trusted", "enrolled_key")


async def test_an_approval_code_dies_with_its_session(kenward):
    asker = await kenward.log_in()
    code = (await asker.must("ask"))["approval_code"]
    await kenward.log_in(agent=asker)
    assert await refusal(kenward.admin.approve("director", code)) == "code_invalid"


async def test_the_longest_unseen_browser_makes_room(kenward, owner):
    forgotten = await kenward.log_in(strong=True)
    await kenward.log_in(agent=owner)
    for _ in range(MOST_BROWSERS - 1):
        await kenward.log_in(strong=True)
    kept = {browser.id for browser in (await kenward.admin.get_subject("director")).browsers}
    assert len(kept) == MOST_BROWSERS
    assert owner.browser_id in kept
    assert forgotten.browser_id not in kept
