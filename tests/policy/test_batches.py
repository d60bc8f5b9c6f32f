"""CheckBatch, CheckStream, and the client's folding of checks into it."""

import asyncio

import pytest

from kenward.client import AsyncClient, KenwardError, Resource, folding
from tests.embedded import refusal, why

REPORT = Resource("report", "1", "secret")


async def test_one_bad_item_is_denied_with_its_reason_and_the_others_are_answered(kenward, owner):
    items = [("read", REPORT), ("", REPORT), ("read", Resource("report", "x" * 500_000, "secret")), ("read", REPORT)]
    decisions = await kenward.client.check_batch(kenward.visit(owner), items)
    assert [one.reasons[0] for one in decisions] == ["cleared", "unknown_action", "request_too_long", "cleared"]
    records = [await kenward.audit_record(one.id) for one in decisions]
    assert [(one["effect"], len(one["resource_id"])) for one in records[2:]] == [("DENY", 16_384), ("ALLOW", 1)]


async def test_a_batch_over_the_limit_is_refused_before_anything_is_decided(kenward, owner):
    assert await refusal(kenward.client.check_batch(kenward.visit(owner), [("read", REPORT)] * 1001)) == "too_large"
    assert kenward.metric("decisions_total", effect="ALLOW", reason="cleared") == 0
    decisions = await kenward.client.check_batch(kenward.visit(owner), [("read", REPORT)] * 1000)
    assert len({one.id for one in decisions if one}) == 1000


async def test_every_way_waits_for_a_revision_or_denies(kenward, owner):
    visit, client, ahead = kenward.visit(owner), kenward.client, {"at_least_revision": 10**6}
    checks = [client.check(visit, "read", REPORT, at_least_revision=10**6 + number) for number in range(20)]
    *streamed, fine, [batched], found = await asyncio.gather(
        *checks,
        client.check(visit, "read", REPORT),
        client.check_batch(visit, [("read", REPORT)], **ahead),
        client.filter(visit, "read", "report", **ahead),
    )
    assert {why(one) for one in (*streamed, batched, found.decision)} == {("DENY", "revision_not_reached")}
    assert (bool(fine), bool(found)) == (True, False)


async def test_concurrent_checks_share_a_stream_and_each_gets_its_own_answer(kenward, owner, monkeypatch):
    monkeypatch.setattr(folding, "_STREAM_SECONDS", 0.02)
    clerk = await kenward.log_in("clerk", strong=True)

    async def caller(number):
        for _ in range(10):
            assert bool(await kenward.read(owner if number % 2 else clerk)) == bool(number % 2)

    await asyncio.gather(*map(caller, range(250)))
    assert (
        kenward.metric("request_seconds_count", call="CheckStream")
        + kenward.metric("request_seconds_count", call="Check")
        < 500
    )


async def test_a_bad_or_cancelled_check_does_not_spoil_its_neighbours(kenward, owner):
    tasks = [asyncio.create_task(kenward.read(owner, address=one)) for one in [owner.address] * 3 + ["nowhere"]]
    await asyncio.sleep(0)
    tasks[1].cancel()
    first, _, third, bad = await asyncio.gather(*tasks, return_exceptions=True)
    assert (first.allowed, third.allowed, bad.cause) == (True, True, "invalid_argument")


async def test_a_key_that_is_revoked_stops_working_in_mid_stream(kenward, owner):
    made = await kenward.admin.create_api_key("app", ["decide"])
    async with AsyncClient(kenward.address, made.key) as client:

        def several():
            checks = (client.check(kenward.visit(owner), "read", REPORT) for _ in range(3))
            return asyncio.gather(*checks, return_exceptions=True)

        assert all(await several())
        await kenward.admin.revoke_api_key(made.id)
        assert {one.cause for one in await several()} == {"key_invalid"}


async def test_folded_checks_raise_while_kenward_is_down_and_recover(kenward, owner):
    async with AsyncClient(kenward.address, kenward.key, timeout=1) as client:

        def several():
            checks = (client.check(kenward.visit(owner), "read", REPORT) for _ in range(3))
            return asyncio.gather(*checks, return_exceptions=True)

        await kenward.stop()
        assert {(type(one), one.cause) for one in await several()} == {(KenwardError, "unavailable")}
        await kenward.start_with(policy_port=int(kenward.address.rpartition(":")[2]))
        client.timeout = 30
        assert [one.effect for one in await several()] == ["ALLOW"] * 3
    with pytest.raises(KenwardError, match="closed"):
        await client.check(kenward.visit(owner), "read", REPORT)
