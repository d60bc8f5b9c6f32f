"""Reads CSV as spreadsheets save it, and writes CSV that they cannot mistake for formulas."""

import csv
import io
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..common.errors import BadInput
from ..common.files import read_text

_LARGEST, HEADER_WITHIN = 200_000_000, 30
_FORMULA = re.compile(r"(?!-\d+\Z)'*[=+\-@\t\r]")


class Row(NamedTuple):
    path: Path
    number: int
    cells: dict[str, str]

    def error(self, column: str, message: str) -> str:
        return f'{self.path}: row {self.number}, column "{column}": {message}'


def read_table(path: Path, required: Sequence[str], optional: Sequence[str], most: int) -> list[Row]:
    """The header is the first row that names the required columns. It also tells the separator."""
    text = read_text(path, _LARGEST)
    try:
        for separator in ",;\t|":
            rows = enumerate(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True), 1)
            if header := find_header(rows, required):
                check_header(path, header, [*required, *optional])
                if len(found := list(islice(_rows(path, rows, header, [*required, *optional]), most + 1))) > most:
                    raise BadInput(f"{path}: over {most:,} rows, the most that one import takes; split the file")
                return found
    except csv.Error as error:
        raise BadInput(f"{path}: not CSV: {error}; is a quote left open?") from None
    raise BadInput(f"{path}: none of the first {HEADER_WITHIN} rows is a header with the columns {', '.join(required)}")


def find_header(rows: Iterator[tuple[int, list[str]]], required: Sequence[str]) -> list[str] | None:
    try:
        headers = ([cell.strip().lower() for cell in cells] for _, cells in islice(rows, HEADER_WITHIN))
        return next((header for header in headers if set(required) <= set(header)), None)
    except csv.Error:  # quotes that make sense only with another separator
        return None


def check_header(path: Path, header: list[str], known: Sequence[str]) -> None:
    """Other columns are passed over, unless one looks like a slip for a column that matters."""
    for name in header:
        if name in known and header.count(name) > 1:
            raise BadInput(f'{path}: the column "{name}" appears twice')
        lacking = [one for one in known if one not in header and name not in known]
        if close := [one for one in lacking if one in name] or get_close_matches(name, lacking, 1, 0.75):
            raise BadInput(f'{path}: there is no column "{name}"; did you mean "{close[0]}"?')


def _rows(path: Path, rows: Iterator[tuple[int, list[str]]], header: list[str], known: Sequence[str]) -> Iterator[Row]:
    blank, all_headed = dict.fromkeys(known, ""), all(header)
    for number, raw in rows:
        cells = [cell.strip() for cell in raw]
        if not any(cells) or (cells[0].lower() == header[0] and [cell.lower() for cell in cells] == header):
            continue
        # The rest of a split label may have landed in a column that is passed over.
        shifted = len(cells) > len(header) and any(name and name not in known for name in header)
        stray = (cell for place, cell in enumerate(cells) if place >= len(header) or not header[place])
        if (len(cells) > len(header) or not all_headed) and (shifted or any(stray)):
            raise BadInput(
                f"{path}: row {number} has a cell under no heading; put quotes round a label that has a comma"
            )
        plain = [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells]
        yield Row(path, number, blank | dict(zip(header, plain, strict=False)))


def write_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """A cell that a spreadsheet would run starts with an apostrophe, which `read_table` takes off again."""
    writer = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerow(header)
    writer.writerows([f"'{cell}" if _FORMULA.match(cell) else cell for cell in row] for row in rows)
