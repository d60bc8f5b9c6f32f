"""Starts a worker, feeds it, and hears it out."""

import asyncio
import os
import sys
from asyncio.subprocess import PIPE
from collections.abc import AsyncIterable, Callable
from contextlib import suppress

import structlog

from ..learning.manifest import MAX_MODEL_BYTES
from .job import ExampleLine, Job, Report
from .outcomes import CannotTrain, Outcome

log = structlog.get_logger(__name__)

WORKER = (sys.executable, "-P", "-m", f"{__package__}.worker")


async def run_worker(job: Job, examples: AsyncIterable[ExampleLine], progress: Callable[[Report], None]) -> bytes:
    """Gives the model that passed the gate, or raises CannotTrain. Cancelling it kills the worker."""
    worker = await asyncio.create_subprocess_exec(
        *WORKER,
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        limit=2 * MAX_MODEL_BYTES,
        env={name: value for name, value in os.environ.items() if not name.startswith("KENWARD_")},
        start_new_session=True,
    )
    assert worker.stdin and worker.stdout and worker.stderr  # noqa: PT018
    complaints = asyncio.create_task(worker.stderr.read())
    try:
        await _feed(worker.stdin, job, examples)
        while (line := await worker.stdout.readline()).endswith(b"\n"):
            report = Report.model_validate_json(line)
            if report.outcome is Outcome.PUBLISHED:
                return report.file
            if report.outcome is not Outcome.RUNNING:
                raise CannotTrain(report.outcome, report.message)
            progress(report)
        status = await worker.wait()
        log.error("worker failed", status=status, output=(await complaints)[-4000:].decode(errors="replace"))
        how = f"was killed by signal {-status}" if status < 0 else "failed; the trainer's log says why"
        raise CannotTrain(Outcome.FAILED, f"the training process {how}")
    finally:
        with suppress(ProcessLookupError):
            worker.kill()
        worker.stdin.close()
        await worker.wait()
        await complaints


async def _feed(pipe: asyncio.StreamWriter, job: Job, examples: AsyncIterable[ExampleLine]) -> None:
    try:
        pipe.write(job.to_line())
        async for example in examples:
            pipe.write(example.to_line())
            await pipe.drain()
        pipe.write(b"\n")
    except (ConnectionError, RuntimeError):  # the second is uvloop's, for a pipe that it has closed
        pipe.close()
