"""Removes what the detector has kept for long enough."""

import sqlalchemy as sa

from ..common.clock import DAY
from ..common.runtime import Runtime
from ..common.store import Database
from .attempts import WINDOW_MS
from .tables import attempts, linked_keys, links, observations

# A backlog removed in one statement would outlast its deadline every time.
_AT_ONCE = 5000


async def forget_old(runtime: Runtime, database: Database) -> None:
    settings = runtime.settings
    for time, kept_ms in (
        (observations.c.received_ms, settings.observation_days * DAY),
        (linked_keys.c.seen_ms, settings.link_days * DAY),
        (links.c.seen_ms, settings.link_days * DAY),
        (attempts.c.time_ms, WINDOW_MS),
    ):
        key = time.table.primary_key.columns
        old = sa.select(*key).where(time < runtime.clock() - kept_ms).limit(_AT_ONCE)
        removed = _AT_ONCE
        while removed == _AT_ONCE:
            async with database.write() as connection:
                removed = (await connection.execute(sa.delete(time.table).where(sa.tuple_(*key).in_(old)))).rowcount
