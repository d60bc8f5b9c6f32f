"""How services hand work to each other, whatever carries it."""

from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from .errors import Cause, Refusal

# As a group: each replica gets the messages, but none is kept for it. Only for a hint that may be lost or repeated.
EVERY_REPLICA = ""


class Topic(StrEnum):
    OBSERVATIONS = "observations"
    VERDICTS = "verdicts"
    CHANGES = "changes"
    DECISIONS = "decisions"
    EXAMPLES = "examples"
    MODELS = "models"
    DEAD_LETTERS = "dead_letters"


@dataclass(frozen=True, slots=True)
class Message:
    key: str  # messages with one key stay in order
    value: bytes


@dataclass(frozen=True, slots=True)
class Subscription:
    """Each group gets every message at least once, so `handle` must be idempotent."""

    topic: Topic
    group: str
    handle: Callable[[Sequence[Message]], Awaitable[None]]


class Bus(Protocol):
    async def publish(self, topic: Topic, messages: Sequence[Message]) -> None:
        """Returns once the messages would survive a crash. If it raises, any of them may still arrive."""

    def consuming(self, *subscriptions: Subscription) -> AbstractAsyncContextManager[None]:
        """Delivers messages while the context is open."""


class LocalBus:
    """The embedded bus. `publish` runs the handlers, so their failure is the publisher's to retry."""

    def __init__(self) -> None:
        self._subscriptions: defaultdict[Topic, list[Subscription]] = defaultdict(list)

    async def publish(self, topic: Topic, messages: Sequence[Message]) -> None:
        if not self._subscriptions[topic]:
            raise Refusal(Cause.UNAVAILABLE, f"nothing is handling {topic} yet")
        for subscription in tuple(self._subscriptions[topic]):
            await subscription.handle(messages)

    @asynccontextmanager
    async def consuming(self, *subscriptions: Subscription) -> AsyncIterator[None]:
        for subscription in subscriptions:
            self._subscriptions[subscription.topic].append(subscription)
        try:
            yield
        finally:
            for subscription in subscriptions:
                self._subscriptions[subscription.topic].remove(subscription)
