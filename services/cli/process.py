"""Runs a server until it is told to stop."""

import asyncio
import os
import signal
from contextlib import AbstractAsyncContextManager, suppress

import uvloop

from ..common.logs import configure_logs
from ..common.settings import Settings


def run_until_stopped(settings: Settings, services: AbstractAsyncContextManager[object]) -> None:
    """SIGTERM or Ctrl-C leaves the context, which drains the services. A second one is ignored."""

    async def run() -> None:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task
        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, lambda: task.cancelling() or task.cancel())
        with suppress(asyncio.CancelledError):
            async with services:
                await asyncio.Event().wait()

    os.umask(0o077)
    configure_logs(settings.log_level)
    uvloop.run(run())
