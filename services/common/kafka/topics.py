"""Creates Kenward's topics."""

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import KafkaError, TopicAlreadyExistsError, for_code

from ..bus import Topic
from ..clock import DAY
from ..errors import Cause, Refusal
from ..settings import Settings
from .cluster import Cluster

# Every topic but one takes Kafka's usual megabyte. A dead letter wraps such a message.
LARGEST_MESSAGE_BYTES = 2_000_000


def topic_layout(topic: Topic, settings: Settings) -> tuple[int, dict[str, str]]:
    """Partitions and configuration. Retention is how long a consumer may be down without loss."""
    days = settings.observation_days if topic in (Topic.OBSERVATIONS, Topic.EXAMPLES) else 30
    kept = {"cleanup.policy": "delete", "retention.ms": str(days * DAY), "retention.bytes": "-1"}
    if topic is Topic.MODELS:
        return 1, {"cleanup.policy": "compact"}
    if topic is Topic.DEAD_LETTERS:
        return 1, kept | {"max.message.bytes": str(LARGEST_MESSAGE_BYTES)}
    return settings.kafka_partitions, kept


async def create_topics(settings: Settings) -> list[str]:
    """Gives the ones that it made. One that exists is left as its operator has it."""
    cluster = Cluster(settings)
    admin = AIOKafkaAdminClient(**cluster.client_options())
    try:
        await admin.start()
        replicas = min(3, len((await admin.describe_cluster())["brokers"]))
        durable = {"min.insync.replicas": str(max(1, replicas - 1)), "unclean.leader.election.enable": "false"}
        wanted = []
        for topic in Topic:
            partitions, configuration = topic_layout(topic, settings)
            wanted.append(NewTopic(cluster.topic(topic), partitions, replicas, topic_configs=configuration | durable))
        outcomes = (await admin.create_topics(wanted)).topic_errors
    except KafkaError as error:
        raise Refusal(Cause.UNAVAILABLE, f"Kafka cannot be reached, or refused the login: {error}") from None
    finally:
        await admin.close()
    for name, code, *message in outcomes:
        if code not in (0, TopicAlreadyExistsError.errno):
            raise Refusal(Cause.UNAVAILABLE, f"Kafka refused to create {name}: {for_code(code).__name__} {message}")
    return sorted(name for name, code, *_ in outcomes if code == 0)
