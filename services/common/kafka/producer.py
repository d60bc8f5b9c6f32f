"""Publishes to Kafka: idempotent, and acknowledged by every in-sync replica."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.errors import KafkaError, KafkaTimeoutError

from ..bus import Message, Topic
from ..errors import Cause, Refusal
from .cluster import Cluster
from .topics import LARGEST_MESSAGE_BYTES

_PUBLISH_SECONDS = 5
_MOST_WAITING = 2048


class Producer:
    """Connects when it is first needed, so a service starts and runs while Kafka is down."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._client: AIOKafkaProducer | None = None
        self._connecting = asyncio.Lock()
        self._waiting = 0

    async def publish(self, topic: Topic, messages: Sequence[Message]) -> None:
        if self._waiting >= _MOST_WAITING:
            raise Refusal(Cause.UNAVAILABLE, "too many messages are waiting for Kafka")
        self._waiting += 1
        client, name = self._client, self._cluster.topic(topic)
        try:
            # An idempotent producer retries for ever, so the deadline has to be ours.
            async with asyncio.timeout(_PUBLISH_SECONDS):
                client = client or await self._connect()
                await asyncio.gather(*[await client.send(name, one.value, one.key.encode()) for one in messages])
        except (TimeoutError, KafkaTimeoutError):
            raise Refusal(Cause.UNAVAILABLE, f"Kafka did not acknowledge {name} in time") from None
        except KafkaError as error:
            # After some errors a producer never sends again.
            if client is self._client:
                await self.close()
            raise Refusal(Cause.UNAVAILABLE, f"Kafka did not take {name}: {error}") from None
        finally:
            self._waiting -= 1

    async def _connect(self) -> AIOKafkaProducer:
        async with self._connecting:
            if self._client is None:
                client = AIOKafkaProducer(
                    **self._cluster.client_options(),
                    enable_idempotence=True,
                    acks="all",
                    max_batch_size=256 * 1024,
                    max_request_size=LARGEST_MESSAGE_BYTES,
                    linger_ms=5,
                )
                try:
                    await client.start()
                except BaseException:
                    await stop_client(client)
                    raise
                self._client = client
            return self._client

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            await stop_client(client)


async def stop_client(client: AIOKafkaProducer | AIOKafkaConsumer) -> None:
    """A client that cannot reach Kafka would wait for it for ever, and may end in a cancellation of its own."""
    with suppress(TimeoutError):
        await asyncio.wait_for(asyncio.gather(client.stop(), return_exceptions=True), 2)
