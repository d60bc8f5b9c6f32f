"""Background work that outlives its failures."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

import structlog

from .errors import BadInput, Refusal
from .metrics import Metrics

log = structlog.get_logger(__name__)

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2
_STOP_SECONDS = 5


async def until_done(job: str, work: Callable[[], Awaitable[object]], metrics: Metrics) -> None:
    """Runs `work` until it returns, with backoff. Only cancellation, or a wrong setting, gives up."""
    pause = _FIRST_PAUSE
    while True:
        try:
            await work()
            return
        except BadInput:
            raise
        except Exception as error:
            metrics.failures.labels(job).inc()
            log.warning("job failed", job=job, cause=str(error), exc_info=not isinstance(error, Refusal))
        await asyncio.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)


@asynccontextmanager
async def repeating(
    job: str,
    seconds: float,
    work: Callable[[], Awaitable[object]],
    metrics: Metrics,
    wake: asyncio.Event | None = None,
    at_exit: bool = False,
) -> AsyncIterator[None]:
    """Runs `work` every so many seconds, sooner once `wake` is set, and with `at_exit` once more at the end."""
    due = wake or asyncio.Event()
    stopping = False

    async def repeat() -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await due.wait()
            due.clear()
            last = stopping
            if at_exit or not last:
                await until_done(job, work, metrics)
            if last:
                return

    task = asyncio.create_task(repeat(), name=job)
    try:
        yield
    finally:
        stopping = True
        due.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(task, _STOP_SECONDS)
