"""Checks Kafka's topics."""

from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Any

from ...common.bus import Topic
from ...common.errors import Cause, Refusal
from ...common.kafka.cluster import Cluster
from ...common.kafka.topics import Configuration, administering, configuration_of, retention_changes, topic_layout
from ...common.settings import Settings
from .findings import Finding, failed, ok, warning

# A service's Kafka user may have rights to no others.
_USES = {
    "collector": {Topic.OBSERVATIONS},
    "detector": set(Topic) - {Topic.DECISIONS},  # which it reads only for behaviour
    "policy": {Topic.VERDICTS, Topic.CHANGES, Topic.DECISIONS, Topic.DEAD_LETTERS},
    "trainer": {Topic.CHANGES, Topic.EXAMPLES, Topic.MODELS, Topic.DEAD_LETTERS},
}
_MIGRATE = "run `kenward migrate` with these settings"


async def check_topics(settings: Settings, services: set[str]) -> AsyncIterator[Finding]:
    cluster = Cluster(settings)
    async with administering(cluster) as admin:
        brokers = len((await admin.describe_cluster())["brokers"])
        if brokers < 3:
            yield warning(
                "kafka", f"only {brokers} of the 3 brokers that an outage needs", "add brokers for production"
            )
        used = {topic for service in services for topic in _USES[service]}
        if "detector" in services and settings.behaviour != "never":
            used.add(Topic.DECISIONS)
        for topic in (topic for topic in Topic if topic in used):
            try:
                actual = await configuration_of(admin, name := cluster.topic(topic))
            except Refusal as refusal:
                if refusal.cause is not Cause.SCOPE_MISSING:
                    raise
                yield warning("topics", str(refusal), "allow this user DescribeConfigs on it, to have it checked")
                continue
            if actual is None:
                yield failed("topics", f"{name} does not exist", _MIGRATE)
                continue
            [described] = await admin.describe_topics([name])
            partitions = described["partitions"]
            found = [
                *check_copies(name, partitions, actual, brokers),
                *_check_layout(name, topic, settings, actual, len(partitions)),
            ]
            for finding in found or [ok("topics", f"{name}, partitions: {len(partitions)}")]:
                yield finding


def check_copies(
    name: str, partitions: Sequence[dict[str, Any]], actual: Configuration, brokers: int
) -> Iterator[Finding]:
    needed = int(actual.effective["min.insync.replicas"])
    replicas, in_sync = (min((len(one[kind]) for one in partitions), default=0) for kind in ("replicas", "isr"))
    if in_sync < needed or any(one["leader"] < 0 for one in partitions):
        yield failed("topics", f"{name} has a partition that takes no writes", "bring its brokers back")
    elif any(len(one["isr"]) < len(one["replicas"]) for one in partitions):
        yield warning("topics", f"{name} has a replica that is behind", "bring its broker back")
    if replicas < min(3, brokers):
        yield warning("topics", f"{name} is on only {replicas} of {brokers} brokers", "use kafka-reassign-partitions")
    elif needed < min(2, replicas - 1) or actual.effective["unclean.leader.election.enable"] == "true":
        fix = "set min.insync.replicas=2 and unclean.leader.election.enable=false with kafka-configs"
        yield warning("topics", f"{name} can lose an acknowledged message", fix)


def _check_layout(name: str, topic: Topic, settings: Settings, actual: Configuration, count: int) -> Iterator[Finding]:
    partitions, wanted = topic_layout(topic, settings)
    if count < partitions:
        fix = f"add some with kafka-topics while the services are stopped, or set KENWARD_KAFKA_PARTITIONS={count}"
        yield warning("topics", f"{name} has {count} of {partitions} partitions", fix)
    for key, value in retention_changes(topic, settings, actual).items():
        yield failed("topics", f"{name} has {key}={actual.effective[key]}, and needs {value}", _MIGRATE)
    for key, report in {"cleanup.policy": failed, "retention.bytes": warning}.items():
        if key in wanted and actual.effective[key] != wanted[key]:
            message = f"{name} has {key}={actual.effective[key]}, so it can drop what is still needed"
            yield report("topics", message, f"set {key}={wanted[key]} with kafka-configs")
