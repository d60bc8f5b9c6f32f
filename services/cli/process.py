"""Runs a server until it is told to stop."""

import asyncio
import os
import signal
from contextlib import AbstractAsyncContextManager

import uvloop

from ..common.logs import configure_logs
from ..common.settings import Settings


def run_until_stopped(settings: Settings, services: AbstractAsyncContextManager[object]) -> None:
    """SIGTERM or Ctrl-C abandons a start, or drains the running services. A second one is ignored."""
    started, stopping = asyncio.Event(), asyncio.Event()

    def stop(task: asyncio.Task[None]) -> None:
        if not (started.is_set() or stopping.is_set()):
            task.cancel()
        stopping.set()

    async def run() -> None:
        task = asyncio.current_task()
        assert task
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop, task)
        try:
            async with services:
                started.set()
                await stopping.wait()
        except asyncio.CancelledError:
            if started.is_set():
                raise

    os.umask(0o077)
    configure_logs(settings.log_level)
    uvloop.run(run())
