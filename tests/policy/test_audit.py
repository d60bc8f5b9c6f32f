"""No answer without its record."""

import asyncio
import sqlite3

import pytest
import sqlalchemy as sa

from kenward.common.errors import BadInput, Cause, Refusal
from kenward.policy.audit.chain import ChainKey
from kenward.policy.audit.outbox import Outbox
from kenward.policy.root_secret import RootSecret
from kenward.policy.tables import audit_chains, audit_records
from tests.embedded import eventually, refusal

KEY = ChainKey(RootSecret("s"))


async def test_the_record_explains_the_decision(kenward, owner):
    familiar = await kenward.log_in()
    decision = await kenward.read(familiar, "secret:finance")
    record = await kenward.audit_record(decision.id)
    expected = {
        "subject": "director",
        "action": "read",
        "resource_type": "report",
        "label": "secret:finance",
        "clearance": "secret:finance,people",
        "address": "127.0.0.1",
        "effect": "STEP_UP",
        "reasons": ["above_ceiling"],
        "trust": "familiar",
        "browser_id": familiar.browser_id,
        "revision": decision.revision,
        "policy_revision": (await kenward.admin.get_policy()).revision,
    }
    assert {name: record[name] for name in expected} == expected
    assert record["model_version"]


async def test_a_change_is_recorded_with_who_made_it_and_its_revision(kenward):
    revision = await kenward.admin.grant_identity("clerk", "clerk", "secret")
    [(last,)] = await kenward.database.rows(sa.select(audit_chains.c.last_sequence))
    record = await kenward.audit_record(f"changes-{last}")
    assert (record["subject"], record["actor"], record["revision"]) == ("clerk", "admin_key", revision)
    assert record["steps"] == [{"operation": "grant_identity", "details": {"identity": "clerk", "clearance": "secret"}}]


async def test_concurrent_decisions_each_get_their_own_record(kenward, owner):
    labels = [f"label-{n}" for n in range(100)]
    decisions = await asyncio.gather(*(kenward.read(owner, label) for label in labels))
    assert [(await kenward.audit_record(decision.id))["label"] for decision in decisions] == labels


async def test_the_log_never_holds_a_subjects_name(kenward, owner):
    await kenward.admin.grant_identity("named-subject", "clerk")
    agent = await kenward.log_in("named-subject", strong=True)
    await kenward.read(agent)
    await kenward.audit_record((await kenward.read(agent, subject="named-stranger", token="")).id)
    assert "named-" not in repr(await kenward.database.rows(sa.select(audit_records)))


async def test_decisions_go_on_without_the_bus_until_the_outbox_is_full(kenward, owner, monkeypatch):
    await kenward.restart(outbox_megabytes=0.005)
    publish = kenward.bus.publish

    async def down(topic, messages):
        raise Refusal(Cause.UNAVAILABLE, "down")

    monkeypatch.setattr(kenward.bus, "publish", down)
    answered = []
    while kenward.ready():
        answered.append(await kenward.read(owner, "confidential"))
    assert len(answered) > 5
    assert all(answered)
    assert await refusal(kenward.read(owner)) == "outbox_full"

    monkeypatch.setattr(kenward.bus, "publish", publish)
    for decision in answered:
        await kenward.audit_record(decision.id)

    async def has_room():
        return kenward.ready()

    await eventually(has_room)
    assert await kenward.read(owner, "confidential")


async def test_a_record_that_cannot_be_written_is_no_answer(tmp_path):
    outbox = Outbox(tmp_path / "outbox.db", 10**6, KEY)
    outbox._file.set_authorizer(lambda *_: sqlite3.SQLITE_DENY)
    with pytest.raises(Refusal, match="could not be recorded"):
        await outbox.record(b"lost")[1].wait()
    outbox._file.set_authorizer(None)
    record_id, commit = outbox.record(b"kept")
    await commit.wait()
    assert record_id.endswith("-1")
    outbox.close()


async def test_two_replicas_cannot_share_an_outbox(kenward):
    with pytest.raises(BadInput, match="an outbox file of its own"):
        Outbox(kenward.settings.data_dir / "outbox.db", 10**6, KEY)
