"""SubjectDataService: a service's rows about a subject, which it exports, erases, and keeps from coming back."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from typing import Protocol, TypeVar

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection

from ..v1 import privacy_pb2 as wire
from ..v1.events_pb2 import Change
from .callers import Caller, Scope
from .clock import DAY, Clock
from .exporting import next_page, rows_of
from .rpc_server import rpc
from .store import Database

SERVICE = wire.DESCRIPTOR.services_by_name["SubjectDataService"]


class About(Protocol):
    @property
    def pseudonym(self) -> str: ...


T = TypeVar("T", bound=About)


class SubjectData:
    """It covers every table that has a column `pseudonym`, so a new table cannot be forgotten."""

    def __init__(self, database: Database, erasures: sa.Table, clock: Clock) -> None:
        self._database = database
        self._erasures = erasures
        self._clock = clock
        self._tables = [one for one in erasures.metadata.sorted_tables if "pseudonym" in one.c and one is not erasures]
        among = erasures.c.pseudonym.in_(sa.bindparam("pseudonyms", expanding=True))
        self._erased = sa.select(erasures.c.pseudonym).where(among)

    @rpc(Scope.POLICY)
    async def export_data(self, request: wire.ExportDataRequest, caller: Caller) -> wire.ExportDataResponse:
        sources = [rows_of(self._database, *one) for one in self.held(request.pseudonym).items()]
        data, token = await next_page(sources, request.page_token)
        return wire.ExportDataResponse(data=data, next_page_token=token)

    @rpc(Scope.POLICY)
    async def erase_data(self, request: wire.EraseDataRequest, caller: Caller) -> wire.EraseDataResponse:
        await self._erase([request.pseudonym])
        return wire.EraseDataResponse()

    def guarding(self, handle: Callable[[Sequence[T]], Awaitable[None]]) -> Callable[[Sequence[T]], Awaitable[None]]:
        """Carries out the erasures in a batch, and passes on only what is about other subjects."""

        async def guarded(batch: Sequence[T]) -> None:
            if asked := [one.pseudonym for one in batch if isinstance(one, Change) and one.HasField("subject_erased")]:
                await self._erase(asked)
            rows = await self._database.rows(self._erased, {"pseudonyms": list({one.pseudonym for one in batch})})
            erased = {row.pseudonym for row in rows}
            if kept := [one for one in batch if one.pseudonym not in erased]:
                await handle(kept)

        return guarded

    async def sweep(self) -> None:
        """Work that had passed the guard when its subject was erased may have stored something since."""
        erasures = self._erasures.c
        recent = sa.select(erasures.pseudonym).where(erasures.time_ms > self._clock() - DAY)
        left = sa.or_(*(sa.exists().where(one.c.pseudonym == erasures.pseudonym) for one in self._tables))
        for row in await self._database.rows(recent.where(left)):
            await self._erase([row.pseudonym])

    def held(self, pseudonym: str) -> Mapping[sa.Table, sa.ColumnElement[bool]]:
        return {table: table.c.pseudonym == pseudonym for table in self._tables}

    async def delete(self, connection: AsyncConnection, pseudonym: str) -> None:
        for table in self._tables:
            await connection.execute(sa.delete(table).where(table.c.pseudonym == pseudonym))

    async def _erase(self, pseudonyms: Collection[str]) -> None:
        for pseudonym in pseudonyms:
            async with self._database.write() as connection:
                row = {"pseudonym": pseudonym, "time_ms": self._clock()}
                await connection.execute(self._database.insert_new(self._erasures), row)
                await self.delete(connection, pseudonym)
