"""Several replicas act as one, and an operator can see and mend what they do."""

import asyncio
import base64
import json
from contextlib import aclosing

import pytest
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from kenward.client import Login
from kenward.common.bus import Message, Topic
from kenward.common.kafka.bus import KafkaBus
from kenward.common.metrics import Metrics
from kenward.v1.events_pb2 import Observation
from scripts.stack.programs import StackError, start_all
from scripts.stack.services import REPLICAS
from tests.captures import FIREFOX
from tests.embedded import POLICY, error, eventually, why
from tests.system.distributed.cluster import Cluster, revive, stack_of


@pytest.fixture(scope="module")
def stack(backing):
    """Each collector calls one policy replica."""
    stack = stack_of(backing, REPLICAS | {"collector": 2})
    for collector, address in zip(stack.of("collector"), stack.addresses("policy"), strict=True):
        collector.environment["KENWARD_POLICY_ADDRESS"] = address
    with stack:
        yield stack


async def test_a_ticket_and_a_proof_count_once_among_replicas(cluster):
    await cluster.admin.grant_identity("racer", "director")
    for _ in range(10):
        ticket = (await cluster.client.start_session("racer", Login())).value
        agents = [cluster.agent(collector=number) for number in (0, 1)]
        replies = await asyncio.gather(*(agent.call("open", ticket=ticket) for agent in agents))
        assert sorted(map(error, replies)) == [(200, None), (409, "ticket_used")]

        [winner] = [agent for agent in agents if agent.token]
        body = winner.body()
        proof = winner.proof("renew", body)
        replies = await asyncio.gather(*(agent.send("renew", body, proof) for agent in agents))
        assert sorted(map(error, replies)) == [(200, None), (409, "proof_used")]


async def test_a_strong_login_counts_once_among_replicas(cluster):
    login = Login(strong=True)
    tickets = await asyncio.gather(*(replica.start_session("strong", login) for replica in cluster.replicas * 3))
    assert sum(ticket.enrols for ticket in tickets) == 1


async def test_a_token_and_a_revision_from_one_replica_hold_at_once_on_the_other(cluster):
    for number in range(10):
        await cluster.admins[0].rotate_token_key()
        agent = await cluster.log_in(f"hasty-{number}")
        assert await cluster.read(agent, client=cluster.replicas[1])
        revision = await cluster.admins[0].revoke_browser(agent.subject, agent.browser_id)
        refused = await cluster.read(agent, client=cluster.replicas[1], revision=revision)
        assert why(refused) == ("DENY", "session_ended")


async def test_writes_at_both_replicas_get_revisions_in_commit_order(cluster):
    writes = [
        admin.grant_identity("popular", "clerk", level)
        for admin in cluster.admins
        for level in ("public", "secret") * 10
    ]
    revisions = await asyncio.gather(*writes)
    assert len(set(revisions)) == len(revisions)
    last_written = ("public", "secret")[revisions.index(max(revisions)) % 2]
    for admin in cluster.admins:
        assert [grant.clearance for grant in (await admin.get_subject("popular")).grants] == [last_written]


async def test_a_replica_that_restarts_with_another_policy_file_changes_nothing(cluster):
    (cluster.stack.directory / "policy.yaml").write_text(POLICY.replace("unknown: public", "unknown: internal"))
    replica = cluster.stack.programs["policy-2"]
    assert await asyncio.to_thread(replica.stop) == 0
    await revive(replica)
    assert (await cluster.admins[1].get_policy()).text == POLICY


async def test_a_malformed_message_is_set_aside_listed_and_replayed_while_its_neighbours_go_on(cluster):
    owner = await cluster.log_in("observed")
    thief = cluster.agent(FIREFOX, key=owner.key)
    thief.observation_pass, body = owner.observation_pass, thief.body()
    good = Observation(
        observation_pass=thief.observation_pass, proof=thief.proof("observe", body), body=body, received_ms=1
    )
    topics = [Topic.OBSERVATIONS, Topic.VERDICTS, Topic.DECISIONS, Topic.EXAMPLES]
    async with aclosing(KafkaBus(cluster.settings, Metrics())) as bus:
        for topic in topics:
            await bus.publish(topic, [Message("key", b"\xff")])
        await bus.publish(Topic.OBSERVATIONS, [Message("key", good.SerializeToString())])

    async def set_aside(since=()):
        letters = {(letter.topic, letter.time) async for letter in cluster.admin.list_dead_letters()}
        return len(letters) == len(topics) and letters.isdisjoint(since) and letters

    async def lowered():
        return why(await cluster.read(owner)) == ("STEP_UP", "above_ceiling")

    first = await eventually(set_aside, 90)
    await eventually(lowered, 90)
    _, listed = await cluster.command("dead-letters", "list")
    assert sorted(letter["topic"] for letter in listed) == sorted(topics)
    assert all(base64.b64decode(letter["value"]) == b"\xff" and "parsing" in letter["cause"] for letter in listed)
    assert await cluster.command("dead-letters", "replay", "--all") == (0, [{"replayed": len(topics)}])
    await eventually(lambda: set_aside(first), 90)


async def test_the_trainer_stores_what_a_trusted_browser_showed(cluster):
    agent = await cluster.log_in("teacher")
    await eventually(lambda: cluster.rows(f"SELECT 1 FROM examples WHERE browser_id = '{agent.browser_id}'"), 90)


async def test_each_service_has_probes_and_metrics_apart_from_its_public_port(cluster):
    await cluster.read(await cluster.log_in("counted"), client=cluster.replicas[0])
    expected = {
        "policy-1": {"decisions_total", "request_seconds_count", "outbox_bytes", "revision_lag", "consumer_lag"},
        "detector-1": {"consumer_lag"},
        "trainer-1": {"consumer_lag"},
        "collector-1": {"request_seconds_count", "refusals_total"},
    }
    for name, wanted in expected.items():
        assert (await cluster.status(name, "/healthz"), await cluster.status(name, "/readyz")) == (200, 200)
        samples = await cluster.metrics(name)
        assert wanted <= {sample.name.removeprefix("kenward_") for sample in samples}
        assert "counted" not in repr(samples)
    assert (await cluster.http.get(f"{cluster.agent().url}/metrics")).status_code == 404


async def test_logs_are_json_and_follow_a_request_without_its_secrets(cluster):
    agent = await cluster.log_in("logged")
    body = agent.body(code="WRONG-CODE")
    await agent.send("enrol", body, agent.proof("enrol", body), x_request_id="trace-me")
    logs = {name: program.log.read_text() for name, program in cluster.stack.programs.items()}
    lines = {name: [json.loads(line) for line in text.splitlines()] for name, text in logs.items()}
    traced = {name for name in lines for line in lines[name] if line.get("request_id") == "trace-me"}
    assert traced == {"collector-1", "policy-1"}
    for secret in (*cluster.stack.secrets.values(), cluster.key, agent.token, "WRONG-CODE", agent.user_agent, "webGl"):
        assert secret not in "".join(logs.values())


async def test_audit_verify_finds_a_changed_record(cluster, tmp_path):
    status, [report] = await cluster.command("audit", "verify")
    assert status == 0
    (tmp_path / "earlier.json").write_text(json.dumps(report))
    await cluster.rows("UPDATE audit_records SET record = record || 'x' WHERE writer = 'changes' AND sequence = 2")
    status, [report] = await cluster.command("audit", "verify", f"--since={tmp_path / 'earlier.json'}")
    assert (status, report["problems"]) == (1, ["changes-2: changed or moved"])


async def test_migrate_is_safe_to_run_several_times_at_once(backing):
    fresh = Cluster(await asyncio.to_thread(stack_of, backing, {"trainer": 1}))
    with pytest.raises(StackError, match="run `kenward migrate`"):
        await asyncio.to_thread(start_all, fresh.stack.of("trainer"))
    results = await asyncio.gather(*(fresh.command("migrate") for _ in range(3)))
    assert [status for status, _ in results] == [0, 0, 0]
    names = {topic: f"{fresh.settings.kafka_prefix}{topic}" for topic in Topic}
    assert sorted(name for _, [result] in results for name in result["topics_created"]) == sorted(names.values())

    kafka = AIOKafkaAdminClient(bootstrap_servers=fresh.settings.kafka_servers[0])
    await kafka.start()
    [described] = await kafka.describe_topics([names[Topic.OBSERVATIONS]])
    [reply] = await kafka.describe_configs([ConfigResource(ConfigResourceType.TOPIC, name) for name in names.values()])
    await kafka.close()
    configs = {resource[3]: {entry[0]: entry[1] for entry in resource[4]} for resource in reply.resources}
    assert len(described["partitions"]) == fresh.settings.kafka_partitions
    assert configs[names[Topic.MODELS]]["cleanup.policy"] == "compact"
    assert configs[names[Topic.VERDICTS]]["retention.ms"] == str(30 * 86_400_000)
