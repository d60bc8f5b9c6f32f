"""Reads pointer events from CSV, millions of rows at a time."""

import csv
import math
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TextIO

import numpy as np

from ..common.errors import BadInput
from ..common.files import ENCODING, reading
from ..common.windows import Motion
from ..learning.behaviour.measures import Numbers
from ..learning.behaviour.terms import Events
from .tables import HEADER_WITHIN, Row, check_header, find_header

if TYPE_CHECKING:
    from _csv import Reader

COLUMNS = ("subject", "session", "t_ms", "event", "x", "y")
_MOTIONS = {motion.name.lower(): float(motion) for motion in Motion}
_ROWS_AT_ONCE = 500
# Before just three digits, a comma may as well mark thousands.
_DECIMAL_COMMA = re.compile(r",(?!\d{3}$)")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_NO_PLACE = {"", "na", "n/a", "null", "none"}


class Recording(NamedTuple):
    subject: str
    session: str


def read_recordings(path: Path) -> dict[Recording, Events]:
    """In order of first appearance. A session's rows need be neither together nor in order of time."""
    found: dict[Recording, int] = {}
    parts = []
    with reading(path), path.open(encoding=ENCODING, newline="") as file:
        header, rows = _open_table(path, file)
        try:
            while batch := list(islice(rows, _ROWS_AT_ONCE)):
                first = rows.line_num - len(batch) + 1
                if rows.dialect.delimiter == ";":
                    _refuse_grouped(path, batch, header, first)
                parts.append(_parse(path, batch, header, first, found))
        except csv.Error as error:
            raise BadInput(f"{path}: not CSV: {error}; is a quote left open?") from None
    if not found:
        return {}
    table = np.concatenate(parts)
    table = table[np.lexsort((table[:, 1], table[:, 0]))]
    return dict(zip(found, np.split(table[:, 1:], np.flatnonzero(np.diff(table[:, 0])) + 1), strict=True))


def _open_table(path: Path, file: TextIO) -> tuple[list[str], "Reader"]:
    """Gives the header, and the rows after it."""
    top = list(islice(file, HEADER_WITHIN))
    for separator in ",;\t|":
        rows = csv.reader(chain(top, file), delimiter=separator, skipinitialspace=True, strict=True)
        if header := find_header(enumerate(islice(rows, len(top))), COLUMNS):
            check_header(path, header, COLUMNS)
            return header, rows
    raise BadInput(f"{path}: none of the first {HEADER_WITHIN} rows is a header with the columns {', '.join(COLUMNS)}")


def _refuse_grouped(path: Path, rows: list[list[str]], header: list[str], first: int) -> None:
    """Spreadsheets that separate with semicolons also mark thousands with points."""
    for column in ("t_ms", "x", "y"):
        place = header.index(column)
        for number, row in enumerate(rows, first):
            if place < len(row) and "." in row[place] and _GROUPED.fullmatch(row[place]):
                message = (
                    f'the point in "{row[place]}" may mark thousands; leave such marks out, or separate with commas'
                )
                raise BadInput(Row(path, number, {}).error(column, message))


def _parse(path: Path, rows: list[list[str]], header: list[str], first: int, found: dict[Recording, int]) -> Numbers:
    """A row for each event: its recording's number, and the event. A tidy batch is converted a column at a time."""
    try:
        cells = dict(zip(header, zip(*rows, strict=True), strict=True))
        motions = [_MOTIONS[name] for name in cells["event"]]
        time, x, y = (np.array([float(cell or "nan") for cell in cells[name]]) for name in ("t_ms", "x", "y"))
        names = list(zip(cells["subject"], cells["session"], strict=True))
        distinct = {pair: Recording(pair[0].strip(), pair[1].strip()) for pair in dict.fromkeys(names)}
        if np.isfinite(time).all() and all(map(all, distinct.values())):
            numbers = {pair: found.setdefault(recording, len(found)) for pair, recording in distinct.items()}
            return np.stack([[numbers[pair] for pair in names], time, motions, x, y], axis=1)
    except (ValueError, KeyError):
        pass
    return np.array(list(_parse_each(path, rows, header, first, found))).reshape(-1, 5)


def _parse_each(
    path: Path, rows: list[list[str]], header: list[str], first: int, found: dict[Recording, int]
) -> Iterator[tuple[float, ...]]:
    for number, raw in enumerate(rows, first):
        cells = [cell.strip() for cell in raw]
        if not any(cells) or (cells[0].lower() == header[0] and [cell.lower() for cell in cells] == header):
            continue
        if any(cells[len(header) :]):
            raise BadInput(f"{path}: row {number} has a cell under no heading; put quotes round one that has a comma")
        row = Row(path, number, dict.fromkeys(COLUMNS, "") | dict(zip(header, cells, strict=False)))
        for column in ("subject", "session"):
            if not row.cells[column]:
                raise BadInput(row.error(column, "it is empty"))
        if (motion := _MOTIONS.get(row.cells["event"].lower())) is None:
            raise BadInput(row.error("event", f'"{row.cells["event"]}" is not one of {", ".join(_MOTIONS)}'))
        if not math.isfinite(time := _number(row, "t_ms")):
            raise BadInput(row.error("t_ms", "every event needs a time, in milliseconds"))
        recording = found.setdefault(Recording(row.cells["subject"], row.cells["session"]), len(found))
        yield recording, time, motion, _number(row, "x"), _number(row, "y")


def _number(row: Row, column: str) -> float:
    cell = row.cells[column]
    try:
        return math.nan if cell.lower() in _NO_PLACE else float(_DECIMAL_COMMA.sub(".", cell))
    except ValueError:
        raise BadInput(row.error(column, f'"{cell}" is not a plain number, such as 1234.5')) from None
