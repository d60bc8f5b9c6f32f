"""Pages through the rows that are about one subject."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import orjson
import sqlalchemy as sa
from pydantic import Base64Encoder, TypeAdapter, ValidationError

from ..v1.privacy_pb2 import Datum
from .errors import Cause, Refusal
from .store import Database

T = TypeVar("T")

# Some data, and the token of the next page, which is empty after the last.
Page = tuple[Sequence[Datum], str]
Source = Callable[[str], Awaitable[Page]]

# So many of the largest captures still fit one gRPC message.
_ROWS = 40


async def next_page(sources: Sequence[Source], token: str) -> Page:
    """Reads the sources as one."""
    number, own_token = read_token(tuple[int, str], token) if token else (0, "")
    if not 0 <= number < len(sources):
        raise _bad_token()
    data, own_token = await sources[number](own_token)
    number += not own_token
    return data, write_token(number, own_token) if number < len(sources) else ""


def rows_of(database: Database, table: sa.Table, theirs: sa.ColumnElement[bool], limit: int = _ROWS) -> Source:
    key = table.primary_key.columns
    first = sa.select(table).where(theirs).order_by(*key).limit(limit)

    async def read(token: str) -> Page:
        after = read_token(tuple[*(column.type.python_type for column in key)], token) if token else None  # type: ignore[misc, arg-type]
        rows = await database.rows(first.where(sa.tuple_(*key) > after) if after else first)
        more = write_token(*(rows[-1]._mapping[column] for column in key)) if len(rows) == limit else ""
        return [datum(table.name, row._asdict()) for row in rows], more

    return read


def datum(table: str, row: Mapping[str, Any]) -> Datum:
    return Datum(table=table, json=orjson.dumps(row, default=_readable, option=orjson.OPT_NON_STR_KEYS).decode())


def write_token(*place: object) -> str:
    return orjson.dumps(place).decode()


def read_token(kind: type[T], token: str) -> T:
    try:
        return TypeAdapter(kind).validate_json(token, strict=True)
    except ValidationError:
        raise _bad_token() from None


def _readable(stored: bytes) -> object:
    """Captures are JSON themselves."""
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(stored)
    return Base64Encoder.encode(stored).decode()


def _bad_token() -> Refusal:
    return Refusal(Cause.INVALID_ARGUMENT, "page_token is not from the page before")
