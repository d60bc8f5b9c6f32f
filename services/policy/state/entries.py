"""The change log's format: the records that one write put or removed, as JSON."""

from collections.abc import Iterable
from typing import NamedTuple

import orjson

from .records import TABLES, Record

_KINDS = {table.name: kind for kind, table in TABLES.items()}


class Entry(NamedTuple):
    record: Record
    removed: bool


def encode(entries: Iterable[Entry]) -> bytes:
    return orjson.dumps([(TABLES[type(record)].name, record, removed) for record, removed in entries])


def decode(data: bytes) -> list[Entry]:
    return [Entry(_KINDS[table](**fields), removed) for table, fields, removed in orjson.loads(data)]
