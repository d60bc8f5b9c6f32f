"""Reads the files that people give to Kenward."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import BadInput

ENCODING = "utf-8-sig"


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Words a failure to read the file."""
    try:
        yield
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadInput(f"{path}: not UTF-8 text; save it as UTF-8") from None


def read_text(path: Path, most_characters: int = 1_000_000) -> str:
    with reading(path), path.open(encoding=ENCODING) as file:
        text = file.read(most_characters + 1)
    if len(text) > most_characters:
        raise BadInput(f"{path}: over {most_characters:,} characters")
    return text
