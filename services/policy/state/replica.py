"""Keeps a State current: loads a snapshot, follows the change log, and knows when it last could."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

import sqlalchemy as sa
import structlog
from sqlalchemy.ext.asyncio import AsyncConnection

from ...common.errors import Cause, Refusal
from ...common.jobs import repeating, until_done, wait_at_most
from ...common.metrics import Metrics
from ...common.store import Database
from ..tables import change_log, head, policies
from . import entries
from .memory import State
from .records import TABLES, PolicyVersion

log = structlog.get_logger(__name__)

STALE_SECONDS = 10.0
_POLL_SECONDS = 0.1
_WAIT_SECONDS = 1.0

_HEAD = sa.select(head.c.revision, head.c.change_id)
_LATER_CHANGES = (
    sa.select(change_log)
    .where(change_log.c.revision > sa.bindparam("after"))
    .order_by(change_log.c.revision)
    .limit(200)
)


class Replica:
    def __init__(self, database: Database, metrics: Metrics) -> None:
        self.state = State()
        self._database = database
        self._metrics = metrics
        self._confirmed_at = -STALE_SECONDS
        self._wake = asyncio.Event()
        self._next_poll = asyncio.Event()
        metrics.revision.set_function(lambda: self.state.revision)
        metrics.revision_age.set_function(lambda: time.monotonic() - self._confirmed_at)

    def is_current(self) -> bool:
        return time.monotonic() - self._confirmed_at < STALE_SECONDS

    @asynccontextmanager
    async def following(self) -> AsyncIterator[None]:
        await until_done("load_state", self._load, self._metrics)
        async with repeating("follow_changes", _POLL_SECONDS, self._poll, self._metrics, self._wake):
            yield

    async def reach(self, revision: int) -> bool:
        """Waits briefly for a revision. Any number of waiters cost one query."""
        if self.state.revision < revision:
            await self._await_poll()
        return self.state.revision >= revision

    async def sync(self) -> State:
        """The state with every write that was committed before this call."""
        asked_at = time.monotonic()
        await self._await_poll()
        if self._confirmed_at < asked_at:
            raise Refusal(Cause.UNAVAILABLE, "this replica cannot reach the database")
        return self.state

    async def _await_poll(self) -> None:
        self._wake.set()
        await wait_at_most(_WAIT_SECONDS, self._next_poll)

    async def _poll(self) -> None:
        this_poll, self._next_poll = self._next_poll, asyncio.Event()
        try:
            if not await self._confirm(self.state):
                log.warning("the change log does not continue from this replica; loading a snapshot")
                await self._load()
        finally:
            this_poll.set()

    async def _confirm(self, state: State) -> bool:
        started, known = time.monotonic(), state.revision
        async with self._database.read() as connection:
            revision, change_id = (await connection.execute(_HEAD)).one()
            self._metrics.revision_lag.set(max(0, revision - known))
            if revision < known or not await catch_up(state, connection, revision, change_id):
                return False
        self.state, self._confirmed_at = state, started
        return True

    async def _load(self) -> None:
        """The tables are read while writes go on; replaying the log from before the first read settles them."""
        state = State(*(await self._database.rows(_HEAD))[0])
        for kind, table in TABLES.items():
            query = sa.select(table)
            if kind is PolicyVersion:
                query = query.order_by(policies.c.revision.desc()).limit(1)
            async for rows in self._database.scan(query):
                for row in rows:
                    state.put(kind(*row))
        if not await self._confirm(state):
            raise Refusal(Cause.UNAVAILABLE, "the database was replaced while its snapshot was loading")


async def catch_up(state: State, connection: AsyncConnection, revision: int, change_id: str) -> bool:
    """False if the log cannot bring the state to that change: it was pruned, or restored from a backup."""
    while state.revision < revision:
        rows = (await connection.execute(_LATER_CHANGES, {"after": state.revision})).all()
        for row in rows:
            if row.revision > state.revision:
                if row.parent_id != state.change_id:
                    return False
                apply(state, row.revision, row.change_id, entries.decode(row.entries))
        if not rows and state.revision < revision:
            return False
    return state.revision > revision or state.change_id == change_id


def apply(state: State, revision: int, change_id: str, changed: Iterable[entries.Entry]) -> None:
    for record, removed in changed:
        if removed:
            state.remove(record)
        else:
            state.put(record)
    state.revision, state.change_id = revision, change_id
