"""The model registry. The trainer writes it, and detectors read it. common/migrations creates the tables."""

from functools import cache
from typing import NamedTuple

import sqlalchemy as sa

from ..common.store import Database
from ..common.tables import Bytes, Json, Number, Text, table
from .manifest import STARTER, ModelError, checksum_of, starter_version

# The number of the model in the wheel, which has no row.
STARTER_NUMBER = 0

metadata = sa.MetaData()

# A row is never changed. `summary` repeats a little of the file, for listing.
models = table(
    metadata,
    "models",
    "number",
    number=Number,
    parent=Number,
    create_ms=Number,
    checksum=Text,
    summary=Json,
    file=Bytes,
)
# One row.
serving_model = table(metadata, "serving_model", "id", id=Number, number=Number)


class StoredModel(NamedTuple):
    number: int
    parent: int
    checksum: str
    file: bytes


@cache
def starter() -> StoredModel:
    file = STARTER.read_bytes()
    return StoredModel(STARTER_NUMBER, STARTER_NUMBER, checksum_of(file), file)


def version_of(number: int) -> str:
    return f"v{number}" if number else starter_version(starter().checksum)


async def serving_number(database: Database) -> int:
    return int((await database.rows(sa.select(serving_model.c.number)))[0].number)


async def fetch(database: Database, number: int) -> StoredModel:
    if number == STARTER_NUMBER:
        return starter()
    query = sa.select(*(models.c[name] for name in StoredModel._fields)).where(models.c.number == number)
    if not (rows := await database.rows(query)):
        raise ModelError("it is not in the registry")
    return StoredModel(*rows[0])
