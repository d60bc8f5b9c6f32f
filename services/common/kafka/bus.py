"""The Bus, over a producer and a way to consume."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from functools import partial

from ..bus import EVERY_REPLICA, Message, Subscription, Topic
from ..jobs import repeating, until_done
from ..metrics import Metrics
from ..settings import Settings
from .cluster import Cluster
from .consumer import consume, listen
from .offsets import GroupOffsets
from .producer import Producer

_LAG_SECONDS = 5
_STOP_SECONDS = 8

# Runs until the event is set. If it raises, it is started again from the committed offsets.
Consume = Callable[[Cluster, Subscription, GroupOffsets, Metrics, asyncio.Event], Awaitable[None]]


class KafkaBus:
    def __init__(self, settings: Settings, metrics: Metrics, consume: Consume = consume) -> None:
        self._cluster = Cluster(settings)
        self._producer = Producer(self._cluster)
        self._metrics = metrics
        self._consume = consume

    async def publish(self, topic: Topic, messages: Sequence[Message]) -> None:
        await self._producer.publish(topic, messages)

    @asynccontextmanager
    async def consuming(self, *subscriptions: Subscription) -> AsyncIterator[None]:
        stopping = asyncio.Event()
        tasks = [asyncio.create_task(self._keep_consuming(one, stopping)) for one in subscriptions]
        try:
            yield
        finally:
            stopping.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.gather(*tasks), _STOP_SECONDS)

    async def _keep_consuming(self, subscription: Subscription, stopping: asyncio.Event) -> None:
        task = f"consume_{subscription.topic}"
        self._metrics.failures.labels(task)
        if subscription.group == EVERY_REPLICA:
            work = partial(listen, self._cluster, subscription, stopping)
            await until_done(task, work, self._metrics, stopping)
            return
        offsets = GroupOffsets(self._cluster, subscription)
        lag = self._metrics.consumer_lag.labels(subscription.topic, subscription.group)

        async def measure_lag() -> None:
            lag.set(await offsets.lag())

        async def run() -> None:
            # Subscribing to a missing topic could make the broker create it, with its own defaults.
            await measure_lag()
            await self._consume(self._cluster, subscription, offsets, self._metrics, stopping)

        async with aclosing(offsets), repeating("measure_lag", _LAG_SECONDS, measure_lag, self._metrics):
            await until_done(task, run, self._metrics, stopping)

    async def aclose(self) -> None:
        await self._producer.close()
