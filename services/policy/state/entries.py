"""The change log's format: the records that one write put or removed, as JSON."""

from collections.abc import Iterable
from typing import NamedTuple

import orjson

from .records import TABLES, Activity, Record

_NAMES = {kind: table.name for kind, table in TABLES.items()} | {Activity: "activity"}
_KINDS = {name: kind for kind, name in _NAMES.items()}


class Entry(NamedTuple):
    record: Record
    removed: bool


def encode(entries: Iterable[Entry]) -> bytes:
    return orjson.dumps([(_NAMES[type(record)], record, removed) for record, removed in entries])


def decode(data: bytes) -> list[Entry]:
    return [Entry(_KINDS[table](**fields), removed) for table, fields, removed in orjson.loads(data)]
