"""Background work that outlives its failures."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

import structlog

from .errors import BadInput, Refusal
from .metrics import Metrics

log = structlog.get_logger(__name__)

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2
_STOP_SECONDS = 3


async def until_done(
    job: str, work: Callable[[], Awaitable[object]], metrics: Metrics, give_up: asyncio.Event | None = None
) -> None:
    """Runs `work` until it returns, with backoff. A wrong setting is not tried again."""
    pause, give_up = _FIRST_PAUSE, give_up or asyncio.Event()
    while not give_up.is_set():
        try:
            await work()
            return
        except BadInput:
            raise
        except Exception as error:
            metrics.failures.labels(job).inc()
            log.warning("job failed", job=job, cause=str(error), exc_info=not isinstance(error, Refusal))
        await wait_at_most(pause, give_up)
        pause = min(2 * pause, _LONGEST_PAUSE)


async def wait_at_most(seconds: float, event: asyncio.Event) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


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
    due, stopping = wake or asyncio.Event(), asyncio.Event()

    async def repeat() -> None:
        while not stopping.is_set():
            await wait_at_most(seconds, due)
            due.clear()
            await until_done(job, work, metrics, stopping)
        if at_exit:
            await until_done(job, work, metrics)

    task = asyncio.create_task(repeat(), name=job)
    try:
        yield
    finally:
        stopping.set()
        due.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(task, _STOP_SECONDS)
