"""Puts one trainer together."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from ..common.bus import Topic
from ..common.handlers import subscription
from ..common.runtime import Runtime
from ..common.store import Database
from ..learning.events import read_change
from .examples import Examples, read_example


@asynccontextmanager
async def run_trainer(runtime: Runtime, database: Database) -> AsyncIterator[Callable[[], bool]]:
    """Yields its readiness."""
    examples = Examples(database)
    async with (
        database.watching(runtime.metrics) as ready,
        runtime.bus.consuming(
            subscription(runtime, Topic.EXAMPLES, "trainer", read_example, examples.keep),
            subscription(runtime, Topic.CHANGES, "trainer", read_change, examples.handle_changes),
        ),
    ):
        yield ready
