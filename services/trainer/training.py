"""Starts training runs, when asked or when one is due, and sees each to its end."""

import asyncio
import secrets
from contextlib import suppress

import structlog

from ..common.clock import HOUR
from ..common.errors import Cause, Refusal
from ..common.jobs import repeating, until_done
from ..common.runtime import Runtime
from ..common.store import Database
from ..learning import registry
from ..learning.manifest import ModelError
from .examples import Examples
from .job import Job, Report
from .outcomes import CannotTrain, Outcome
from .runs import STOPPED, Runs
from .supervision import run_worker
from .versions import Versions

log = structlog.get_logger(__name__)

_RENEW_SECONDS = 0.5
# So that a worker which hangs does not bar training for good.
_LONGEST_HOURS = 6


class Training:
    def __init__(
        self, runtime: Runtime, database: Database, examples: Examples, runs: Runs, versions: Versions
    ) -> None:
        self._runtime = runtime
        self._database = database
        self._examples = examples
        self._runs = runs
        self._versions = versions
        self._tasks: dict[int, asyncio.Task[None]] = {}

    async def start(
        self, network: str = "", seed: int | None = None, accept_disputed: bool = False, after: int | None = None
    ) -> int | None:
        settings = self._runtime.settings
        job = Job(
            network=network or settings.network,
            seed=secrets.randbits(32) if seed is None else seed,
            accept_disputed=accept_disputed,
            device=settings.device,
            false_match_budget=settings.false_match_budget,
            crowd_subjects=settings.crowd_subjects,
        )
        if run_id := await self._runs.begin(after):
            log.info("training started", run=run_id, network=job.network, seed=job.seed)
            self._tasks[run_id] = task = asyncio.create_task(self._run_and_report(run_id, job))
            task.add_done_callback(lambda _: self._tasks.pop(run_id))
        return run_id

    async def start_if_due(self) -> None:
        """A run is due an interval after the last began, or after the first example, if there are new examples."""
        interval_ms, latest = self._runtime.settings.train_hours * HOUR, await self._runs.get(0)
        await self._runs.report_last()
        if not interval_ms or (latest and self._runtime.clock() < latest.start_ms + interval_ms):
            return
        oldest_ms, newest_ms = await self._examples.span_ms()
        if newest_ms and (newest_ms >= latest.start_ms if latest else self._runtime.clock() >= oldest_ms + interval_ms):
            try:
                await self.start(after=latest.id if latest else 0)
            except Refusal as refusal:
                if refusal.cause is not Cause.TRAINING_RUNNING:
                    raise

    async def aclose(self) -> None:
        for run_id, task in list(self._tasks.items()):
            task.cancel()
            await asyncio.wait([task])
            with suppress(Refusal):
                await self._runs.end(run_id, Outcome.FAILED, STOPPED)

    async def _run_and_report(self, run_id: int, job: Job) -> None:
        await self._see_through(run_id, job)
        # The schedule reports it too, within a minute.
        with suppress(Refusal):
            await self._runs.report_last()

    async def _see_through(self, run_id: int, job: Job) -> None:
        try:
            async with asyncio.timeout(_LONGEST_HOURS * 3600):
                await self._train(run_id, job)
            log.info("training ended", run=run_id, outcome=Outcome.PUBLISHED)
            return
        except CannotTrain as error:
            outcome, message = error.outcome, str(error)
        except ModelError as error:
            outcome, message = Outcome.FAILED, f"a model cannot be used: {error}"
        except Refusal as error:
            outcome, message = Outcome.FAILED, str(error)
        except TimeoutError:
            outcome, message = Outcome.FAILED, f"the run was stopped after {_LONGEST_HOURS} hours"
        except Exception:
            log.exception("training failed", run=run_id)
            outcome, message = Outcome.FAILED, "the trainer failed; its log says why"
        log.warning("training ended", run=run_id, outcome=outcome, cause=message)
        await until_done("end_training", lambda: self._runs.end(run_id, outcome, message), self._runtime.metrics)

    async def _train(self, run_id: int, job: Job) -> None:
        serving = await registry.fetch(self._database, await self._versions.serving())
        job.serving_file, job.serving_checksum = serving.file, serving.checksum
        reports = [Report(outcome=Outcome.RUNNING, message="reading examples")]

        async def renew() -> None:
            if not await self._runs.renew(run_id, reports[-1].message, reports[-1].share):
                self._tasks[run_id].cancel()

        async with repeating("renew_training", _RENEW_SECONDS, renew, self._runtime.metrics):
            file = await run_worker(job, self._examples.newest(), reports.append)
        await self._versions.publish(run_id, serving.number, file)
