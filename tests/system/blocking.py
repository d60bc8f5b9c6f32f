"""Async code, for tests that are synchronous because Selenium is."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from kenward.client import AsyncAdminClient, AsyncClient

T = TypeVar("T")


def finish(work: Coroutine[Any, Any, T]) -> T:
    # With a factory, the runner leaves alone the loop that async tests use.
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        return runner.run(work)


class Blocking:
    """A client that connects for each call, so it follows a deployment through a restart."""

    def __init__(self, connect: Callable[[], AsyncClient | AsyncAdminClient]) -> None:
        self._connect = connect

    def __getattr__(self, name: str) -> Callable[..., Any]:
        async def call(*arguments: Any, **options: Any) -> Any:
            async with self._connect() as client:
                return await getattr(client, name)(*arguments, **options)

        return lambda *arguments, **options: finish(call(*arguments, **options))
