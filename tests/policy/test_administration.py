"""Grants, labels, policies and revocation, each in force at the revision that it returns."""

import pytest

from kenward.client import KenwardError, Resource
from kenward.common.bus import Message, Topic
from kenward.common.errors import BadInput
from kenward.v1.events_pb2 import DeadLetter
from tests.captures import FIREFOX
from tests.embedded import POLICY, error, refusal, why

ALLOW, ENDED = ("ALLOW", "cleared"), ("DENY", "session_ended")
MEMO = Resource("memo", "1")


async def test_an_override_ends_with_its_grant(kenward, owner):
    revision = await kenward.admin.grant_identity("director", "director", "internal")
    assert why(await kenward.read(owner, revision=revision)) == ("DENY", "clearance_too_low")
    await kenward.admin.remove_identity("director", "director")
    assert why(await kenward.read(owner, "public")) == ("DENY", "no_identity")
    await kenward.admin.grant_identity("director", "director")
    assert why(await kenward.read(owner)) == ALLOW


async def test_a_stored_label_is_set_changed_and_removed(kenward):
    clerk = kenward.visit(await kenward.log_in("clerk", strong=True))

    async def read(revision, resource=MEMO):
        return why(await kenward.client.check(clerk, "read", resource, at_least_revision=revision))

    assert await read(await kenward.admin.set_labels([Resource("memo", "1", "internal")])) == ALLOW
    assert await read(0, Resource("memo", "1", "secret")) == ("DENY", "label_not_from_app")
    revision = await kenward.admin.set_labels([Resource("memo", "1", "secret")])
    assert await read(revision) == ("DENY", "clearance_too_low")
    assert await read(revision + 1) == ("DENY", "revision_not_reached")
    assert await read(await kenward.admin.remove_label("memo", "1")) == ("DENY", "no_label")


@pytest.mark.parametrize(
    "bad",
    [
        Resource("memo", "2", "secrte"),
        Resource("memo", "", "public"),
        Resource("memo", "\0", "public"),
        Resource("report", "2", "public"),
    ],
)
async def test_one_bad_label_refuses_them_all(kenward, bad):
    with pytest.raises(KenwardError, match=r"resources\[1\]"):
        await kenward.admin.set_labels([Resource("memo", "1", "public"), bad])
    assert await kenward.admin.get_label("memo", "1") is None


async def test_an_app_gives_only_a_first_label_within_its_creators_clearance(kenward):
    clerk = kenward.visit(await kenward.log_in("clerk", strong=True))

    def create(label, action="write"):
        return kenward.client.create_label(clerk, action, Resource("memo", "1", label))

    assert why((await create("secret")).decision) == ("DENY", "clearance_too_low")
    assert await refusal(create("internal", "read")) == "invalid_argument"
    assert await kenward.admin.get_label("memo", "1") is None
    assert await create("internal")
    assert await refusal(create("public")) == "label_exists"
    assert await kenward.admin.get_label("memo", "1") == "internal"
    await kenward.admin.remove_label("memo", "1")
    assert await refusal(create("public")) == "label_exists"


async def test_an_invalid_policy_is_refused_whole(kenward, owner):
    broken = POLICY.replace("secret:finance,people", "public").replace("secret: 20", "top: 20")
    with pytest.raises(KenwardError, match=r"^new\.yaml:12: "):
        await kenward.admin.apply_policy(broken, "new.yaml")
    assert why(await kenward.read(owner)) == ALLOW


async def test_a_restart_applies_the_file_only_if_it_changed(kenward):
    applied, edited = POLICY + "# through the API\n", POLICY + "# in the file\n"
    await kenward.admin.apply_policy(applied)
    await kenward.restart()
    assert (await kenward.admin.get_policy()).text == applied
    (kenward.settings.data_dir / "policy.yaml").write_text(edited)
    await kenward.restart()
    assert (await kenward.admin.get_policy()).text == edited


async def test_a_database_refuses_another_secret(kenward):
    with pytest.raises(BadInput, match="KENWARD_SECRET is not the one"):
        await kenward.restart(secret="x" * 32)


async def test_a_revoked_session_takes_its_login_with_it(kenward, owner):
    [session] = (await kenward.admin.get_subject("director")).sessions
    revision = await kenward.admin.revoke_session(session.id)
    assert why(await kenward.read(owner, "public", revision=revision)) == ENDED
    assert await refusal(kenward.log_in(login=owner.login)) == "login_ended"
    assert (await kenward.log_in(agent=owner)).trust == "trusted"


async def test_a_revoked_browser_stays_unknown_until_it_steps_up(kenward, owner):
    familiar = await kenward.log_in()
    revision = await kenward.admin.revoke_browser("director", owner.browser_id)
    assert why(await kenward.read(owner, "public", revision=revision)) == ENDED
    assert await kenward.trust(familiar) == ("unknown", "not_enrolled")
    await kenward.log_in(agent=owner)
    assert await kenward.trust(owner) == ("unknown", "browser_revoked")
    await kenward.enrol(owner)
    assert why(await kenward.read(owner)) == ALLOW


async def test_a_revoked_subject_keeps_no_session_browser_code_or_ticket(kenward, owner):
    code = (await kenward.admin.issue_enrolment_code("director")).code
    ticket = await kenward.client.start_session("director", kenward.login(strong=True))
    await kenward.admin.revoke_subject("director")
    await kenward.admin.grant_identity("director", "clerk")
    assert why(await kenward.read(owner, "public", token="")) == ("DENY", "subject_revoked")
    assert error(await kenward.agent().call("open", ticket=ticket.value)) == (403, "subject_revoked")
    assert await refusal(kenward.log_in()) == "subject_revoked"

    await kenward.admin.reinstate_subject("director")
    assert why(await kenward.read(owner)) == ENDED
    assert (await kenward.log_in(agent=owner)).trust == "unknown"
    assert error(await owner.call("enrol", code=code)) == (403, "code_invalid")


async def test_only_a_trusted_fresh_session_sees_and_revokes_its_own_browsers(kenward, owner):
    phone = await kenward.log_in(agent=kenward.agent(FIREFOX), strong=True)
    thief, clerk = kenward.visit(await kenward.log_in()), kenward.visit(await kenward.log_in("clerk", strong=True))
    listed = await kenward.client.list_own_browsers(thief)
    assert (listed.decision.effect, listed.browsers) == ("STEP_UP", ())
    assert not await kenward.client.revoke_own_browser(thief, phone.browser_id)
    assert await refusal(kenward.client.revoke_own_browser(clerk, phone.browser_id)) == "not_found"
    kenward.clock.advance(21)
    assert not await kenward.client.revoke_own_browser(kenward.visit(owner), phone.browser_id)
    assert why(await kenward.read(phone, "confidential")) == ALLOW

    await owner.must("renew")
    assert await kenward.client.revoke_own_browser(kenward.visit(owner), phone.browser_id)
    assert why(await kenward.read(phone, "public")) == ENDED


async def test_a_dead_letter_with_an_impossible_time_can_be_listed_and_expires(kenward):
    letter = DeadLetter(topic="observations", value=b"x", time_ms=2**62)
    await kenward.bus.publish(Topic.DEAD_LETTERS, [Message("k", letter.SerializeToString())])
    assert [one.value async for one in kenward.admin.list_dead_letters()] == [b"x"]
    kenward.clock.advance(hours=31 * 24)
    await kenward.restart()
    assert [one async for one in kenward.admin.list_dead_letters()] == []
