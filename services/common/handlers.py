"""Turns a handler of typed batches into a subscription, setting aside the messages that cannot be read."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

import structlog
from google.protobuf.message import DecodeError

from ..v1.events_pb2 import DeadLetter
from .bus import Message, Subscription, Topic
from .errors import Refusal
from .runtime import Runtime

log = structlog.get_logger(__name__)

T = TypeVar("T")

# More than any topic takes uncompressed, and little enough that the dead letter can itself be published.
_LONGEST_KEPT = 1_500_000


def subscription(
    runtime: Runtime,
    topic: Topic,
    group: str,
    read: Callable[[bytes], Awaitable[T]],
    handle: Callable[[Sequence[T]], Awaitable[None]],
) -> Subscription:
    """Only `read` can condemn a message. Whatever `handle` raises fails the batch, which comes again."""
    # From zero, so that an alert on an increase sees the first.
    handled, set_aside = (
        runtime.metrics.messages.labels(topic, group),
        runtime.metrics.dead_letters.labels(topic, group),
    )

    async def handle_batch(messages: Sequence[Message]) -> None:
        items: list[T] = []
        letters: list[Message] = []
        for message in messages:
            try:
                items.append(await read(message.value))
            except (DecodeError, Refusal) as error:
                if isinstance(error, Refusal) and error.passing:
                    raise
                letter = DeadLetter(
                    topic=topic,
                    group=group,
                    key=message.key,
                    value=message.value[:_LONGEST_KEPT],
                    cause=str(error),
                    time_ms=runtime.clock(),
                )
                letters.append(Message(message.key, letter.SerializeToString()))
                log.warning("message set aside", topic=topic, group=group, cause=letter.cause)
        if items:
            await handle(items)
            handled.inc(len(items))
        if letters:
            await runtime.bus.publish(Topic.DEAD_LETTERS, letters)
            set_aside.inc(len(letters))

    return Subscription(topic, group, handle_batch)
