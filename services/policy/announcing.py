"""Publishes committed writes on the topic `changes`."""

import sqlalchemy as sa

from ..common.bus import Bus, Message, Topic
from ..common.store import Database
from .tables import announcements

_OLDEST = sa.select(announcements).order_by(announcements.c.revision, announcements.c.position).limit(200)
_DELETE = sa.delete(announcements).where(
    announcements.c.revision == sa.bindparam("revision"), announcements.c.position == sa.bindparam("position")
)


async def publish_announcements(database: Database, bus: Bus) -> None:
    """Every replica does this, oldest first. Two at once, or a crash, only send a change twice."""
    while rows := await database.rows(_OLDEST):
        await bus.publish(Topic.CHANGES, [Message(row.key, row.value) for row in rows])
        async with database.write() as connection:
            await connection.execute(_DELETE, [{"revision": row.revision, "position": row.position} for row in rows])
