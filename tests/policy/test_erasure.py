"""Exporting and erasing a subject, in every service."""

import asyncio
from collections import defaultdict
from contextlib import AsyncExitStack

import pytest
import sqlalchemy as sa

from kenward.client import Grant, Resource, Visit
from kenward.common.bus import Message, Subscription, Topic
from kenward.common.errors import Cause, Refusal
from kenward.common.metrics import Metrics
from kenward.common.rpc_client import Peer
from kenward.detector import tables as detector
from kenward.detector.forgetting import DetectorData
from kenward.policy.audit.chain import ChainKey
from kenward.policy.audit.verify import verify
from kenward.policy.root_secret import RootSecret
from kenward.policy.sessions.recognition import Recogniser
from kenward.policy.state.memory import State
from kenward.policy.state.replica import Replica, catch_up
from kenward.policy.tables import head, subjects
from tests.captures import CHROMIUM, FIREFOX, altered
from tests.embedded import error, eventually, refusal, why
from tests.stored import everything, tables_holding

NAME = 'the "leaver"'
ZONE, ADDRESS, MARK = "Antarctica/Troll", "127.9.8.7", "Marker/7.7"
# A random id that leads nowhere is left in the audit chain, and in the lists that keep the subject's data out.
TOMBSTONES = {"audit_records", "change_log", "erasures", "detector_erasures", "trainer_erasures"}


class Leaver:
    """A subject who has left something in every table that can hold it."""

    async def arrive(self, kenward):
        await kenward.admin.grant_identities([(NAME, Grant("director", "")), ("stayer", Grant("clerk", ""))])
        capture = altered(FIREFOX, f"{kenward.agent(FIREFOX).user_agent} {MARK}", timezone=ZONE)
        self.agent = await kenward.log_in(NAME, kenward.agent(capture, address=ADDRESS), strong=True)
        self.asking = await kenward.log_in(NAME, kenward.agent(capture))
        await self.asking.must("ask")
        await self.agent.must("observe")
        [(self.pseudonym,)] = await kenward.database.rows(sa.select(subjects.c.pseudonym).filter_by(id=NAME))
        await kenward.bus.publish(Topic.OBSERVATIONS, [Message(self.pseudonym, capture)])
        self.decision = await kenward.read(self.agent)
        record = await kenward.audit_record(self.decision.id)
        assert (record["subject"], record["address"], record["erased"]) == (NAME, ADDRESS, False)
        ids = record["session_id"], self.agent.browser_id, self.asking.browser_id
        self.traces = "leaver", ZONE, ADDRESS, MARK, *ids
        return self


@pytest.fixture
async def carried(kenward):
    """Every message of every topic."""
    messages = defaultdict(list)
    async with AsyncExitStack() as stack:
        for topic in Topic:

            async def keep(batch, topic=topic):
                messages[topic] += batch

            await stack.enter_async_context(kenward.bus.consuming(Subscription(topic, "test", keep)))
        yield messages


@pytest.fixture
async def leaver(kenward, carried, owner):
    return await Leaver().arrive(kenward)


async def is_gone(kenward, leaver):
    await kenward.settle()
    assert await tables_holding(kenward.database, *leaver.traces) == set()
    assert await tables_holding(kenward.database, leaver.pseudonym) == TOMBSTONES
    return True


async def test_nothing_is_left_in_any_table_and_the_audit_log_still_verifies(kenward, leaver, owner):
    assert await tables_holding(kenward.database, *leaver.traces) == {
        *("subjects", "browsers", "sessions", "codes", "change_log", "dead_letters"),
        *("fingerprints", "observations", "links", "linked_keys", "attempts", "examples"),
    }
    assert (await kenward.admin.erase_subject(NAME)).pending == ()
    assert await is_gone(kenward, leaver)

    report = await verify(kenward.database, ChainKey(RootSecret(kenward.settings.reveal("secret"))), {})
    assert report.problems == []
    record = await kenward.audit_record(leaver.decision.id)
    assert (record["effect"], record["label"], record["erased"]) == ("ALLOW", "secret", True)
    assert not any(record[name] for name in ("subject", "address", "user_agent", "browser_id"))
    assert why(await kenward.read(leaver.agent)) == ("DENY", "session_ended")
    assert error(await leaver.agent.call("renew")) == (401, "no_session")
    assert await refusal(kenward.client.start_session(NAME, leaver.agent.login)) == "login_ended"
    assert await refusal(kenward.admin.erase_subject(NAME)) == "not_found"
    assert (await kenward.read(owner)).allowed
    assert await tables_holding(kenward.database, owner.browser_id) >= {"fingerprints", "linked_keys", "examples"}


async def test_a_replay_of_every_topic_brings_nothing_back(kenward, carried, leaver):
    before = {topic: list(messages) for topic, messages in carried.items()}
    assert before.keys() >= {Topic.OBSERVATIONS, Topic.CHANGES, Topic.EXAMPLES, Topic.DEAD_LETTERS, Topic.DECISIONS}
    await kenward.admin.erase_subject(NAME)
    await kenward.restart()
    for topic, messages in before.items():
        await kenward.bus.publish(topic, messages)
    await leaver.agent.must("observe")  # its pass has minutes left
    assert await is_gone(kenward, leaver)


async def test_a_service_that_does_not_answer_erases_from_the_topic(kenward, leaver, monkeypatch):
    async def down(*_):
        raise Refusal(Cause.UNAVAILABLE, "down")

    monkeypatch.setattr(Peer, "call", down)
    assert await refusal(anext(one async for one in kenward.admin.export_subject(NAME) if False)) == "unavailable"
    assert (await kenward.admin.erase_subject(NAME)).pending == ("the detector", "the trainer")
    assert await is_gone(kenward, leaver)


async def test_what_was_being_stored_during_the_erasure_is_swept_up(kenward, leaver):
    rows = await kenward.database.rows(sa.select(detector.observations))
    await kenward.admin.erase_subject(NAME)
    await kenward.settle()
    async with kenward.database.write() as connection:
        await connection.execute(sa.insert(detector.observations), [row._asdict() for row in rows])
    await DetectorData(kenward.database, detector.erasures, kenward.clock).sweep()
    assert await is_gone(kenward, leaver)


async def test_a_session_that_is_opening_does_not_bring_the_grants_back(kenward, leaver, monkeypatch):
    judge = Recogniser.judge

    async def erase_meanwhile(*given):
        await kenward.admin.erase_subject(NAME)
        return await judge(*given)

    monkeypatch.setattr(Recogniser, "judge", erase_meanwhile)
    await kenward.log_in(NAME)
    assert (await kenward.admin.get_subject(NAME)).grants == ()


async def test_a_replica_that_is_behind_follows_the_erasure_and_a_new_subject_of_that_name(kenward, leaver):
    async with (replica := Replica(kenward.database, Metrics())).following():
        behind = replica.state
    await kenward.admin.erase_subject(NAME)
    await kenward.admin.grant_identity(NAME, "clerk")
    for state in (behind, State()):
        async with kenward.database.read() as connection:
            newest = (await connection.execute(sa.select(head.c.revision, head.c.change_id))).one()
            assert await catch_up(state, connection, *newest)
        assert (state.subjects[NAME].grants, state.subjects["stayer"].grants) == ({"clerk": None},) * 2
        assert (state.sessions_of(NAME), state.browsers_of(NAME)) == ([], {})
        assert leaver.pseudonym not in state.subjects_by_pseudonym


async def test_a_browser_that_two_subjects_use_stays_known_for_the_other(kenward, owner):
    await kenward.log_in("clerk", kenward.agent(key=owner.key), strong=True)
    await kenward.admin.erase_subject("director")
    assert await tables_holding(kenward.database, owner.browser_id) >= {"fingerprints", "linked_keys"}
    assert await kenward.trust(await kenward.log_in("clerk", kenward.agent(CHROMIUM))) == (
        "familiar",
        "resembles_enrolled",
    )


async def test_an_export_has_every_row_about_the_subject_once_and_none_about_others(kenward, leaver, owner):
    decisions = await asyncio.gather(*(kenward.read(leaver.agent) for _ in range(250)))
    await eventually(lambda: kenward.audit_record(max((one.id for one in decisions), key=lambda id: (len(id), id))))
    async with kenward.database.write() as connection:
        [first] = await connection.execute(sa.select(detector.observations))
        await connection.execute(
            sa.insert(detector.observations), [first._asdict() | {"id": f"{n}"} for n in range(99)]
        )
    exported = defaultdict(list)
    async for datum in kenward.admin.export_subject(NAME):
        exported[datum.table].append(datum.row)

    assert exported.keys() == await tables_holding(kenward.database, *leaver.traces, leaver.pseudonym) - {"change_log"}
    assert len({row["id"] for row in exported["observations"]}) == len(exported["observations"]) == 100
    ids = [row["id"] for row in exported["audit_records"]]
    assert len(set(ids)) == len(ids)
    assert {one.id for one in decisions} < set(ids)
    assert exported["audit_records"][0]["steps"] == [{"operation": "export_subject"}]
    assert exported["fingerprints"][0]["capture"]["components"]["timezone"] == {"value": ZONE}
    [(salt,)] = await kenward.database.rows(sa.select(subjects.c.salt).filter_by(id=NAME))
    assert not any(other in repr(exported) for other in (owner.browser_id, "stayer", salt))


async def test_a_name_that_kenward_has_no_record_of_is_not_stored(kenward):
    decision = await kenward.client.check(
        Visit("passer-by", "", ADDRESS, MARK), "read", Resource("report", "1", "public")
    )
    record = await kenward.audit_record(decision.id)
    assert (record["subject"], record["address"]) == (None, ADDRESS)
    assert b"passer-by" not in b"".join((await everything(kenward.database)).values())


async def test_a_link_that_two_subjects_share_tells_neither_of_the_other(kenward, owner):
    await kenward.log_in("clerk", kenward.agent(altered(CHROMIUM, timezone=ZONE)), strong=True)
    assert len(await kenward.database.rows(sa.select(detector.links))) == 1
    assert ZONE not in repr([one async for one in kenward.admin.export_subject("director")])
    await kenward.admin.erase_subject("clerk")
    assert await tables_holding(kenward.database, ZONE) == set()
    await owner.must("observe")
    assert len(await kenward.database.rows(sa.select(detector.links))) == 1
