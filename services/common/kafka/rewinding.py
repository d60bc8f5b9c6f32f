"""Moves consumer groups back, and empties topics, while the services are stopped."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, RecordsToDelete

from ..bus import Topic
from ..errors import BadInput
from .cluster import SESSION_SECONDS, Cluster
from .producer import stop_client


class Rewinder:
    def __init__(self, cluster: Cluster, admin: AIOKafkaAdminClient) -> None:
        self._cluster = cluster
        self._admin = admin

    async def require_stopped(self, readers: Iterable[tuple[str, Topic]]) -> None:
        for group in (self._cluster.group_of(*reader) for reader in readers):
            [reply] = await self._admin.describe_consumer_groups([group])
            if any(one["members"] for one in reply.to_object()["groups"]):
                raise BadInput(
                    f"a service is still reading as {group}; stop them all, and allow {SESSION_SECONDS} seconds "
                    "for one that was killed"
                )

    async def rewind(self, reader: str, topic: Topic, since_ms: int) -> None:
        """Never forwards, so nothing unread is skipped."""
        async with self._reading(topic, self._cluster.group_of(reader, topic)) as (consumer, partitions):
            for partition, first in (await consumer.offsets_for_times(dict.fromkeys(partitions, since_ms))).items():
                if first and first.offset < (await consumer.committed(partition) or 0):
                    await consumer.commit({partition: first.offset})

    async def read(self, topic: Topic) -> AsyncIterator[list[bytes]]:
        """All that the topic holds, in parts."""
        async with self._reading(topic) as (consumer, partitions):
            for partition, end in (await consumer.end_offsets(partitions)).items():
                while await consumer.position(partition) < end:
                    fetched = await consumer.getmany(partition, timeout_ms=500, max_records=500)
                    yield [record.value or b"" for record in fetched.get(partition, ())]

    async def empty(self, topic: Topic) -> None:
        async with self._reading(topic) as (consumer, partitions):
            ends = await consumer.end_offsets(partitions)
        await self._admin.delete_records({one: RecordsToDelete(before_offset=end) for one, end in ends.items()})

    @asynccontextmanager
    async def _reading(
        self, topic: Topic, group: str | None = None
    ) -> AsyncIterator[tuple[AIOKafkaConsumer, list[TopicPartition]]]:
        [described] = await self._admin.describe_topics([name := self._cluster.topic(topic)])
        if not (partitions := [TopicPartition(name, one["partition"]) for one in described["partitions"]]):
            raise BadInput(f"there is no topic {name}; run `kenward migrate`")
        options = self._cluster.client_options()
        consumer = AIOKafkaConsumer(**options, group_id=group, enable_auto_commit=False, auto_offset_reset="earliest")
        try:
            await consumer.start()
            consumer.assign(partitions)
            yield consumer, partitions
        finally:
            await stop_client(consumer)
