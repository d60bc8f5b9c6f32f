"""The record of training runs. A running row is a lease, so that one replica trains at a time."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection

from ..common.clock import SECOND
from ..common.errors import Cause, Refusal
from ..common.runtime import Runtime
from ..common.store import Database
from .outcomes import Outcome
from .tables import training_runs as runs

Run = sa.Row[*tuple[Any, ...]]

LEASE_MS = 30 * SECOND
STOPPED = "the trainer stopped during the run, and published nothing"

_IS_RUNNING = runs.c.outcome == Outcome.RUNNING.value


class Runs:
    def __init__(self, runtime: Runtime, database: Database) -> None:
        self._runtime = runtime
        self._database = database

    async def begin(self, after: int | None = None) -> int | None:
        """With `after`, only if that is still the latest run, so that replicas do not each keep one appointment."""
        now = self._runtime.clock()
        await self._end_abandoned()
        async with self._database.write() as connection:
            await self._database.take_turn(connection, "training")
            latest = await connection.scalar(sa.select(sa.func.max(runs.c.id))) or 0
            if after not in (None, latest):
                return None
            if running := await connection.scalar(sa.select(runs.c.id).where(_IS_RUNNING)):
                raise Refusal(Cause.TRAINING_RUNNING, f"training run {running} has not ended")
            row = {"id": latest + 1, "start_ms": now, "lease_ms": now + LEASE_MS, "outcome": Outcome.RUNNING.value}
            await connection.execute(sa.insert(runs), row | {"message": "starting", "percent": 0, "model": 0})
        return latest + 1

    async def get(self, run_id: int) -> Run | None:
        """0 is the latest."""
        query = sa.select(runs).where(runs.c.id == run_id if run_id else sa.true()).order_by(runs.c.id.desc()).limit(1)
        rows = await self._database.rows(query)
        if rows and rows[0].outcome == Outcome.RUNNING and rows[0].lease_ms < self._runtime.clock():
            await self._end_abandoned()
            rows = await self._database.rows(query)
        return rows[0] if rows else None

    async def renew(self, run_id: int, stage: str, share: float) -> bool:
        """False once another replica has given the run up."""
        async with self._database.write() as connection:
            lease_ms = self._runtime.clock() + LEASE_MS
            return await _update(connection, run_id, lease_ms=lease_ms, message=stage, percent=int(100 * share))

    async def end(self, run_id: int, outcome: Outcome, message: str) -> None:
        async with self._database.write() as connection:
            ended = await _update(connection, run_id, outcome=outcome.value, message=message)
        self._runtime.metrics.training_runs.labels(outcome).inc(ended)

    async def end_as_published(self, connection: AsyncConnection, run_id: int, model: int, message: str) -> bool:
        """In the transaction that publishes. False if the run has been given up, and must publish nothing."""
        published = Outcome.PUBLISHED.value
        return await _update(connection, run_id, outcome=published, message=message, percent=100, model=model)

    async def report_last(self) -> None:
        """From the database, so that a failure still shows after the trainer that met it has gone."""
        query = sa.select(runs.c.outcome, runs.c.start_ms).where(~_IS_RUNNING).order_by(runs.c.id.desc()).limit(1)
        for outcome, start_ms in await self._database.rows(query):
            self._runtime.metrics.last_training.clear()
            self._runtime.metrics.last_training.labels(outcome).set(start_ms / SECOND)

    async def _end_abandoned(self) -> None:
        abandoned = sa.update(runs).where(_IS_RUNNING, runs.c.lease_ms < self._runtime.clock())
        async with self._database.write() as connection:
            result = await connection.execute(abandoned.values(outcome=Outcome.FAILED.value, message=STOPPED))
        self._runtime.metrics.training_runs.labels(Outcome.FAILED).inc(result.rowcount)


async def _update(connection: AsyncConnection, run_id: int, **values: object) -> bool:
    return bool(
        (await connection.execute(sa.update(runs).where(runs.c.id == run_id, _IS_RUNNING).values(values))).rowcount
    )
