"""Notices one browser trying the accounts of many subjects who have not enrolled it."""

from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from ..common.clock import DAY
from ..common.store import Database
from .tables import attempts, fingerprints, linked_keys

_WINDOW_MS = DAY


class Attempt(NamedTuple):
    browser_id: str
    pseudonym: str
    link_id: str


# So a kiosk's own users do not count, even once its storage has been cleared.
_HAS_ENROLLED = (
    sa.select(fingerprints.c.pseudonym)
    .join(linked_keys, linked_keys.c.browser_id == fingerprints.c.browser_id)
    .where(
        fingerprints.c.pseudonym == attempts.c.pseudonym,
        linked_keys.c.link_id == attempts.c.link_id,
        sa.func.length(fingerprints.c.capture) > 0,
    )
    .exists()
)
_STRANGERS = sa.select(attempts.c.pseudonym).where(attempts.c.time_ms > sa.bindparam("since_ms"), ~_HAS_ENROLLED)
_BY_KEY = _STRANGERS.where(attempts.c.browser_id == sa.bindparam("browser_id"))
_BY_LINK = _STRANGERS.where(attempts.c.link_id == sa.bindparam("link_id")).distinct()
_IS_STRANGER = _BY_KEY.where(attempts.c.pseudonym == sa.bindparam("pseudonym"))


class Attempts:
    def __init__(self, database: Database, many: int) -> None:
        self._database = database
        self._many = many
        self._by_key, self._by_link = _BY_KEY.limit(many), _BY_LINK.limit(many)

    async def note(self, made: Collection[Attempt], now: int) -> None:
        if made:
            rows = [one._asdict() | {"time_ms": now} for one in sorted(set(made))]
            async with self._database.write() as connection:
                await connection.execute(self._database.upsert(attempts), rows)

    async def count(self, attempt: Attempt, now: int) -> tuple[bool, bool]:
        """Whether its key has tried many, and whether its browser has under any keys, to this subject a stranger."""
        values = attempt._asdict() | {"since_ms": now - _WINDOW_MS}
        if len(await self._database.rows(self._by_link, values)) < self._many:
            return False, False
        by_key = len(await self._database.rows(self._by_key, values)) >= self._many
        return by_key, bool(await self._database.rows(_IS_STRANGER, values))
