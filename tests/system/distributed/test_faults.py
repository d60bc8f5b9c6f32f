"""Nothing that was acknowledged is lost, and nothing is wrongly allowed, whichever part dies."""

import asyncio
from signal import SIGKILL, SIGQUIT

import pytest

from tests.captures import CHROMIUM, FIREFOX, altered
from tests.embedded import error, eventually, refusal
from tests.system.distributed.cluster import revive, stack_of
from tests.system.distributed.load import Load

pytestmark = pytest.mark.timeout(600)


@pytest.fixture(scope="module")
def stack(backing):
    with stack_of(backing, drain_seconds="6") as stack:
        yield stack


async def test_under_load_every_part_is_killed_in_turn(cluster, backing):
    # SIGQUIT is PostgreSQL's crash: no checkpoint, and recovery from its log at the next start.
    faults = [(program, SIGKILL) for program in cluster.stack.programs.values()]
    faults += [(backing.kafka.program, SIGKILL), (backing.postgres.program, SIGQUIT)]
    async with Load(cluster).running() as load:
        for program, signal in faults:
            await load.goes_on()
            await asyncio.to_thread(program.stop, signal)
            await asyncio.sleep(1)  # the length of the outage
            await revive(program)
        await load.goes_on()

    answered = [(decision.id, decision.effect) for decision in load.decisions]

    async def all_arrived():
        observations, decisions = await load.stored_observations(), await load.audited_decisions()
        return load.observations <= observations.keys() and set(answered) <= decisions.keys()

    await eventually(all_arrived, 120)
    assert load.wrongly_allowed == []
    assert len(answered) == len({decision.id for decision in load.decisions})
    assert {*(await load.stored_observations()).values(), *(await load.audited_decisions()).values()} == {1}
    assert await cluster.command("dead-letters", "list") == (0, [])
    status, [report] = await cluster.command("audit", "verify")
    assert (status, report["problems"]) == (0, [])
    assert all(program.running for program in cluster.stack.programs.values())


async def test_without_any_detector_nothing_widens_and_nothing_is_forgotten(cluster):
    owner, copied = await cluster.log_in("traveller"), await cluster.log_in("robbed")
    for detector in cluster.stack.of("detector"):
        detector.stop(SIGKILL)
    assert (await owner.must("renew"))["trust"] == "trusted"
    owner.show(altered(CHROMIUM, timezone="Asia/Tokyo"))
    assert (await owner.must("renew"))["trust"] == "unknown"
    assert (await cluster.log_in("newcomer")).trust == "trusted"
    thief = cluster.agent(FIREFOX, key=copied.key)
    thief.observation_pass = copied.observation_pass
    await thief.must("observe")

    await asyncio.gather(*map(revive, cluster.stack.of("detector")))

    async def judged():
        lowered = [(await cluster.read(copied, client=one)).trust == "unknown" for one in cluster.replicas]
        await asyncio.sleep(0.3)  # within a session's rate of calls
        return all(lowered) and (await owner.must("renew"))["trust"] == "trusted"

    await eventually(judged, 90)


async def test_without_kafka_decisions_go_on_and_a_replica_does_not_retire_their_records(cluster, backing):
    owner, replica = await cluster.log_in("reader"), cluster.stack.programs["policy-1"]
    backing.kafka.program.stop(SIGKILL)
    try:
        decisions = [await cluster.read(owner, client=cluster.replicas[0]) for _ in range(20)]
        assert all(decisions)
        assert (await cluster.log_in("enrols-meanwhile")).trust == "trusted"
        cluster.http.timeout = 30
        assert error(await owner.call("observe")) == (503, "unavailable")
        assert await asyncio.to_thread(replica.stop) == 1, replica.log.read_text()[-3000:]
        assert "still holds" in replica.log.read_text()
        assert await refusal(cluster.read(owner, client=cluster.replicas[0])) == "unavailable"
        await revive(replica)
        decisions.append(await cluster.read(owner, client=cluster.replicas[0]))
    finally:
        await revive(backing.kafka.program)

    async def audited():
        return {(one.id, "ALLOW") for one in decisions} <= (await Load(cluster).audited_decisions()).keys()

    await eventually(audited, 120)
    assert await asyncio.to_thread(replica.stop) == 0
    await revive(replica)
