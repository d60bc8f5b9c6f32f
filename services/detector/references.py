"""The accepted fingerprints of enrolled browsers, kept from the topic `changes`."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

import sqlalchemy as sa

from ..common.store import Database
from ..learning.captures import Fingerprint, read_capture
from ..v1.events_pb2 import Change
from .tables import fingerprints

_OF_SUBJECTS = sa.select(fingerprints).where(fingerprints.c.pseudonym.in_(sa.bindparam("pseudonyms", expanding=True)))


class Reference(NamedTuple):
    step_up_revision: int
    fingerprint: Fingerprint | None  # None once the browser is removed


class References:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._parse = lru_cache(maxsize=4096)(read_capture)

    async def of(self, pseudonyms: Collection[str]) -> dict[tuple[str, str], Reference]:
        """By pseudonym and browser."""
        return {
            (row.pseudonym, row.browser_id): Reference(
                row.step_up_revision, self._parse(row.capture) if row.capture else None
            )
            for row in await self._database.rows(_OF_SUBJECTS, {"pseudonyms": list(pseudonyms)})
        }

    async def apply(self, changes: Sequence[Change]) -> None:
        """The highest revision wins, so a change may come twice or late."""
        rows = [
            {
                "pseudonym": change.pseudonym,
                "browser_id": change.browser_id,
                "revision": change.revision,
                "step_up_revision": min(
                    change.fingerprint_accepted.step_up_revision or change.revision, change.revision
                ),
                "capture": change.fingerprint_accepted.capture,
            }
            for change in changes
            if change.WhichOneof("kind") in ("fingerprint_accepted", "browser_removed")
        ]
        if rows:
            async with self._database.write() as connection:
                await connection.execute(self._database.upsert(fingerprints, if_greater="revision"), rows)
