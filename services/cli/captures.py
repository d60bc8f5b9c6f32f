"""Reads captures from users' files."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import orjson

from ..common.errors import BadInput
from ..learning.captures import MAX_CAPTURE_BYTES, CaptureError, Fingerprint, read_capture


def read_one(path: Path) -> Fingerprint:
    with _blaming(str(path)), path.open("rb") as file:
        return read_capture(file.read(MAX_CAPTURE_BYTES + 1))


def read_each(path: Path) -> Iterator[Fingerprint]:
    """One capture, on any number of lines, or JSON Lines of any length."""
    with _blaming(str(path)), path.open("rb") as raw:
        file = io.TextIOWrapper(raw, json.detect_encoding(raw.peek(4)[:4]))
        numbered = enumerate(iter(lambda: file.readline(MAX_CAPTURE_BYTES + 1), ""), 1)
        lines = ((number, line) for number, line in numbered if line.strip())
        if (first := next(lines, None)) is None:
            raise CaptureError("it is empty")
        try:
            orjson.loads(first[1])
        except orjson.JSONDecodeError:
            yield read_capture(("\n" * (first[0] - 1) + first[1] + file.read(MAX_CAPTURE_BYTES)).encode())
            return
        for number, line in chain([first], lines):
            with _blaming(f"{path}:{number}"):
                fingerprint = read_capture(line.rstrip().encode())
            yield fingerprint


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"{place}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadInput(f"{place}: not Unicode text; save it as UTF-8") from None
    except CaptureError as error:
        raise BadInput(f"{place}: {error}") from None
