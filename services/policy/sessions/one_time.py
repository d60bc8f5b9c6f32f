"""Things that count once among all replicas: proofs, tickets and logins."""

import orjson
import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection

from ...common.clock import DAY
from ...common.proofs import digest
from ...common.store import Database
from ..tables import spent

# How long a login that counted or ended is remembered.
LOGIN_MEMORY_MS = 30 * DAY

_FIND = sa.select(spent.c.id).where(spent.c.id == sa.bindparam("id"))


def one_time_id(*parts: str) -> str:
    return digest(orjson.dumps(parts))


def ended_login(app: str, subject: str, login_id: str) -> str:
    return one_time_id("ended login", app, subject, login_id)


async def spend(database: Database, connection: AsyncConnection, item: str, keep_until_ms: int) -> bool:
    """False if it was spent before."""
    inserted = await connection.execute(database.insert_new(spent), {"id": item, "expire_ms": keep_until_ms})
    return inserted.rowcount == 1


async def is_spent(connection: AsyncConnection, item: str) -> bool:
    return await connection.scalar(_FIND, {"id": item}) is not None
