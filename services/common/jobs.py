"""Background work that outlives its failures."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

import structlog
import tenacity

from .errors import Refusal
from .metrics import Metrics

log = structlog.get_logger(__name__)

_STOP_SECONDS = 2


async def until_done(
    job: str, work: Callable[[], Awaitable[object]], metrics: Metrics, longest_wait: float = 2
) -> None:
    """Runs `work` until it returns, with backoff. Only cancellation gives up."""
    async for attempt in tenacity.AsyncRetrying(wait=tenacity.wait_random_exponential(0.05, longest_wait)):
        try:
            await work()
        except Exception as error:
            metrics.failures.labels(job).inc()
            log.warning("job failed", job=job, cause=str(error), exc_info=not isinstance(error, Refusal))
            with attempt:
                raise


@asynccontextmanager
async def repeating(
    job: str,
    seconds: float,
    work: Callable[[], Awaitable[object]],
    metrics: Metrics,
    wake: asyncio.Event | None = None,
) -> AsyncIterator[None]:
    """Runs `work` every so many seconds, and sooner once `wake` is set."""
    due = wake or asyncio.Event()
    stopping = False

    async def repeat() -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await due.wait()
            if stopping:
                return
            due.clear()
            await until_done(job, work, metrics)

    task = asyncio.create_task(repeat(), name=job)
    try:
        yield
    finally:
        stopping = True
        due.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(task, _STOP_SECONDS)
