"""What a token is worth, and to whom."""

import base64
import json

import pytest

from kenward.client import AsyncClient, Resource
from tests.captures import FIREFOX
from tests.embedded import error, why

ALLOW = ("ALLOW", "cleared")


def encoded(value):
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")


def decoded(part):
    return json.loads(base64.urlsafe_b64decode(part + "=="))


async def test_only_a_token_that_policy_signed_counts(kenward, owner):
    header, claims, signature = owner.token.split(".")
    ticket = await kenward.client.start_session("director", owner.login)
    forgeries = [
        "nonsense",
        "é.é.é",
        f"{encoded([1])}.{claims}.{signature}",
        f"{encoded(decoded(header) | {'alg': 'none'})}.{claims}.",
        f"{encoded(decoded(header) | {'alg': 'HS256'})}.{claims}.{signature}",
        f"{encoded(decoded(header) | {'kid': '999999'})}.{claims}.{signature}",
        f"{header}.{encoded(decoded(claims) | {'roaming': True})}.{signature}",
        owner.observation_pass,
        ticket.value,
    ]
    assert why(await kenward.read(owner)) == ALLOW
    for token in forgeries:
        assert why(await kenward.read(owner, "public", token=token)) == ("DENY", "token_invalid")


async def test_a_token_is_one_subjects_and_one_apps(kenward, owner):
    borrowed = await kenward.read(owner, "public", subject="clerk")
    assert why(borrowed) == ("DENY", "other_subject")
    [session] = (await kenward.admin.get_subject("director")).sessions
    assert (await kenward.audit_record(borrowed.id))["session_id"] == session.id
    async with AsyncClient(kenward.address, (await kenward.admin.create_api_key("other", ["decide"])).key) as other:
        decision = await other.check(kenward.visit(owner), "read", Resource("report", "1", "public"))
    assert why(decision) == ("DENY", "other_app")


async def test_nothing_opens_without_a_token(kenward, owner):
    assert why(await kenward.read(owner, "public", token="")) == ("RENEW", "no_token")
    assert why(await kenward.read(owner, "public", token="", subject="stranger")) == ("DENY", "no_identity")


async def test_a_token_ages_out_of_fresh_levels_and_then_expires(kenward, owner):
    kenward.clock.advance(21)
    assert why(await kenward.read(owner)) == ("RENEW", "token_not_fresh")
    assert why(await kenward.read(owner, "confidential")) == ALLOW
    kenward.clock.advance(100)
    assert why(await kenward.read(owner, "public")) == ("RENEW", "token_expired")
    await owner.must("renew")
    assert why(await kenward.read(owner)) == ALLOW


async def test_a_copied_cookie_is_useless_elsewhere_and_cannot_renew(kenward, owner):
    assert why(await kenward.read(owner, user_agent="curl/8")) == ("RENEW", "other_user_agent")
    refused = await kenward.read(owner, address="127.0.0.2")
    assert why(refused) == ("RENEW", "other_network")
    assert await kenward.client.get_session(kenward.visit(owner, address="127.0.0.2")) is None
    thief = kenward.agent(address="127.0.0.2")
    thief.token = owner.token
    assert error(await thief.call("renew", challenge=refused.challenge)) == (401, "no_session")


async def test_a_dual_stack_browser_needs_one_challenge(kenward, owner):
    refused = await kenward.read(owner, address="2001:db8:0:1::5")
    await owner.must("renew", challenge=refused.challenge)
    await owner.must("renew")
    for address in ("2001:db8:0:1::5", "2001:db8:0:1:aaaa::9", "127.0.0.1", "::ffff:127.0.0.1"):
        assert why(await kenward.read(owner, address=address)) == ALLOW
    assert why(await kenward.read(owner, address="2001:db8:0:2::5")) == ("RENEW", "other_network")
    kenward.clock.advance(minutes=11)
    await owner.must("renew")
    assert why(await kenward.read(owner, address="2001:db8:0:1::5")) == ("RENEW", "other_network")


async def test_a_browser_that_moves_within_a_block_is_given_the_block(kenward, owner):
    await owner.must("renew", challenge=(await kenward.read(owner, address="127.0.0.2")).challenge)
    assert why(await kenward.read(owner, address="127.0.0.77")) == ALLOW
    assert why(await kenward.read(owner, address="127.0.1.1")) == ("RENEW", "other_network")


async def test_a_new_address_on_every_request_does_not_loop(kenward, owner):
    for address in ("192.0.2.1", "198.51.100.1"):
        await owner.must("renew", challenge=(await kenward.read(owner, address=address)).challenge)
    assert why(await kenward.read(owner, address="203.0.113.1")) == ALLOW
    kenward.clock.advance(10)
    assert why(await kenward.read(owner, address="203.0.113.1")) == ("RENEW", "other_network")


async def test_another_sessions_challenge_adds_nothing(kenward, owner):
    thief = await kenward.log_in(agent=kenward.agent(FIREFOX))
    await owner.must("renew", challenge=(await kenward.read(thief, address="192.0.2.1")).challenge)
    assert why(await kenward.read(owner, address="192.0.2.1")) == ("RENEW", "other_network")


@pytest.mark.parametrize(("revoke", "old"), [(False, ALLOW), (True, ("DENY", "token_invalid"))])
async def test_rotation_keeps_old_tokens_unless_told_not_to(kenward, owner, revoke, old):
    before = owner.token
    await kenward.read(owner)
    await kenward.admin.rotate_token_key(revoke_earlier=revoke)
    await owner.must("renew")
    assert decoded(owner.token.split(".")[0])["kid"] != decoded(before.split(".")[0])["kid"]
    assert why(await kenward.read(owner)) == ALLOW
    assert why(await kenward.read(owner, token=before)) == old


async def test_the_key_rotates_by_itself_after_a_day(kenward, owner):
    before = decoded(owner.token.split(".")[0])["kid"]
    kenward.clock.advance(hours=25)
    await kenward.restart()
    await kenward.log_in(agent=owner)
    assert decoded(owner.token.split(".")[0])["kid"] != before
    assert why(await kenward.read(owner)) == ALLOW
