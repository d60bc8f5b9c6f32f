"""Creates Kenward's topics, and keeps their retention as the settings say."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import KafkaError, TopicAlreadyExistsError, UnknownTopicOrPartitionError, for_code

from ..bus import Topic
from ..clock import DAY, HOUR
from ..errors import Cause, Refusal
from ..settings import Settings
from .cluster import Cluster

# Every topic but one takes Kafka's usual megabyte. A dead letter wraps such a message.
LARGEST_MESSAGE_BYTES = 2_000_000
# Kafka deletes a segment only once its newest message is old enough, and by default one spans a week.
_SEGMENT_MS = 12 * HOUR
_SET_ON_THE_TOPIC = 1  # Kafka's DYNAMIC_TOPIC_CONFIG


class Configuration(NamedTuple):
    effective: dict[str, str]
    own: dict[str, str]  # without the broker's defaults


def topic_layout(topic: Topic, settings: Settings) -> tuple[int, dict[str, str]]:
    """Partitions and configuration. Retention is how long a consumer may be down without loss."""
    days = settings.observation_days if topic in (Topic.OBSERVATIONS, Topic.EXAMPLES) else settings.kafka_days
    kept = {
        "cleanup.policy": "delete",
        "retention.ms": str(days * DAY),
        "retention.bytes": "-1",
        "segment.ms": str(_SEGMENT_MS),
    }
    if topic is Topic.MODELS:
        return 1, {"cleanup.policy": "compact"}
    if topic is Topic.DEAD_LETTERS:
        return 1, kept | {"max.message.bytes": str(LARGEST_MESSAGE_BYTES)}
    return settings.kafka_partitions, kept


def retention_changes(topic: Topic, settings: Settings, actual: Configuration) -> dict[str, str]:
    """What must be set for messages to go on time. Shorter segments do no harm."""
    wanted, changes = topic_layout(topic, settings)[1], {}
    if "retention.ms" in wanted:
        if actual.effective["retention.ms"] != wanted["retention.ms"]:
            changes["retention.ms"] = wanted["retention.ms"]
        if int(actual.effective["segment.ms"]) > _SEGMENT_MS:
            changes["segment.ms"] = wanted["segment.ms"]
    return changes


@asynccontextmanager
async def administering(cluster: Cluster) -> AsyncIterator[AIOKafkaAdminClient]:
    admin = AIOKafkaAdminClient(**cluster.client_options())
    try:
        await admin.start()
        yield admin
    except KafkaError as error:
        raise Refusal(Cause.UNAVAILABLE, f"Kafka cannot be reached, or refused the login: {error}") from None
    finally:
        await admin.close()


async def create_topics(settings: Settings) -> list[str]:
    """Gives the ones that it made."""
    cluster = Cluster(settings)
    async with administering(cluster) as admin:
        replicas = min(3, len((await admin.describe_cluster())["brokers"]))
        durable = {"min.insync.replicas": str(max(1, replicas - 1)), "unclean.leader.election.enable": "false"}
        wanted = []
        for topic in Topic:
            partitions, configuration = topic_layout(topic, settings)
            wanted.append(NewTopic(cluster.topic(topic), partitions, replicas, topic_configs=configuration | durable))
        outcomes = (await admin.create_topics(wanted)).topic_errors
    for name, code, *message in outcomes:
        if code not in (0, TopicAlreadyExistsError.errno):
            raise refused("create", name, code, *message)
    return sorted(name for name, code, *_ in outcomes if code == 0)


async def align_retention(settings: Settings) -> list[str]:
    """Gives the topics that it changed."""
    cluster, changed = Cluster(settings), []
    async with administering(cluster) as admin:
        for topic in Topic:
            # One that was made a moment ago may not be known to this broker yet, and needs no change.
            actual = await configuration_of(admin, name := cluster.topic(topic))
            if actual and (changes := retention_changes(topic, settings, actual)):
                # AlterConfigs resets whatever it is not given, and aiokafka has no incremental form.
                [reply] = await admin.alter_configs(
                    [ConfigResource(ConfigResourceType.TOPIC, name, actual.own | changes)]
                )
                [(code, message, *_)] = reply.resources
                if code:
                    raise refused("change", name, code, message)
                changed.append(name)
    return sorted(changed)


async def configuration_of(admin: AIOKafkaAdminClient, name: str) -> Configuration | None:
    """None if there is no such topic."""
    [reply] = await admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, name)])
    [(code, message, _, _, entries)] = reply.resources
    if code == UnknownTopicOrPartitionError.errno:
        return None
    if code:
        raise refused("describe", name, code, message)
    return Configuration(
        {key: value for key, value, *_ in entries},
        {key: value for key, value, _, source, *_ in entries if source == _SET_ON_THE_TOPIC},
    )


def refused(action: str, name: str, code: int, message: str | None = None) -> Refusal:
    cause = Cause.SCOPE_MISSING if "Authorization" in for_code(code).__name__ else Cause.UNAVAILABLE
    return Refusal(cause, f"Kafka refused to {action} {name}: {for_code(code).__name__} {message or ''}".rstrip())
