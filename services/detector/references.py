"""The accepted fingerprints of enrolled browsers, kept from the topic `changes`."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

import sqlalchemy as sa

from ..common.store import Database
from ..learning.captures import Fingerprint, fill_gaps, read_capture
from ..v1.events_pb2 import Change
from .tables import fingerprints

_OF_SUBJECTS = sa.select(fingerprints).where(fingerprints.c.pseudonym.in_(sa.bindparam("pseudonyms", expanding=True)))

_ROW = fingerprints.c
# SQLAlchemy reserves a column's own name for the SET clause.
_NEW = {column.name: sa.bindparam(f"new_{column.name}", type_=column.type) for column in _ROW}
_UPDATE = sa.update(fingerprints).where(_ROW.pseudonym == _NEW["pseudonym"], _ROW.browser_id == _NEW["browser_id"])
_KEEP_LATEST = _UPDATE.where(
    sa.tuple_(_ROW.revision, _ROW.step_up_revision) < sa.tuple_(_NEW["revision"], _NEW["step_up_revision"])
).values(
    revision=_NEW["revision"],
    step_up_revision=_NEW["step_up_revision"],
    capture=_NEW["capture"],
    step_up_capture=sa.case((_ROW.step_up_revision == _NEW["step_up_revision"], _ROW.step_up_capture), else_=b""),
)
# A step-up is the change whose own revision the row names. It may come after a fingerprint accepted under it.
_KEEP_STEP_UP = _UPDATE.where(
    _ROW.step_up_revision == _NEW["revision"],
    _ROW.step_up_revision == _NEW["step_up_revision"],
    _ROW.capture != b"",
).values(step_up_capture=_NEW["capture"])


class Reference(NamedTuple):
    """The latest accepted fingerprint, with its gaps filled from the step-up's, so that hiding erases nothing."""

    step_up_revision: int
    fingerprint: Fingerprint | None  # None once the browser is removed


class References:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._read = lru_cache(maxsize=4096)(_read)

    async def of(self, pseudonyms: Collection[str]) -> dict[tuple[str, str], Reference]:
        """By pseudonym and browser."""
        return {
            (row.pseudonym, row.browser_id): Reference(
                row.step_up_revision, self._read(row.capture, row.step_up_capture) if row.capture else None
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
                "step_up_capture": b"",
            }
            for change in changes
            if change.WhichOneof("kind") in ("fingerprint_accepted", "browser_removed")
        ]
        if rows:
            updates = [{f"new_{name}": value for name, value in row.items()} for row in rows]
            async with self._database.write() as connection:
                await connection.execute(self._database.insert_new(fingerprints), rows)
                await connection.execute(_KEEP_LATEST, updates)
                await connection.execute(_KEEP_STEP_UP, updates)


def _read(capture: bytes, step_up_capture: bytes) -> Fingerprint:
    latest = read_capture(capture)
    return latest if step_up_capture in (b"", capture) else fill_gaps(latest, read_capture(step_up_capture))
