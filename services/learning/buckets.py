"""Keys under which fingerprints that may be one browser fall together."""

import hashlib
from collections.abc import Iterable

from .attributes import MATCHED
from .captures import Fingerprint, steady_values
from .components import as_text


def _places(*names: str) -> tuple[int, ...]:
    return tuple(place for place, row in enumerate(MATCHED) if row.name in names)


_HARDWARE = _places("browser engine", "browser brand", "graphics card", "processor cores", "processor type", "memory")
_FONTS, _DRAWING = _places("fonts"), _places("drawing of shapes", "drawing of text", "audio")
_SCREEN, _LOCALE = _places("screen size", "colour depth"), _places("language", "time zone")
# Each leaves out what one kind of change moves, or several.
_BUCKETS = (
    _FONTS + _DRAWING + _SCREEN,
    _FONTS + _DRAWING + _LOCALE,
    _FONTS + _SCREEN + _LOCALE,
    _DRAWING + _SCREEN + _LOCALE,
    _FONTS,
    _DRAWING,
    (),
)
BUCKET_COUNT = len(_BUCKETS)
_MACHINE = _HARDWARE + _FONTS + _places("operating system")


def buckets_of(fingerprint: Fingerprint) -> list[int]:
    """The last is the widest, and holds the others."""
    words = _words(fingerprint)
    return [_number(words[place] for place in _HARDWARE + places) for places in _BUCKETS]


def machine_of(fingerprint: Fingerprint) -> int:
    """Everything that no everyday change moves. Two browsers that share it can be expected to match."""
    words = _words(fingerprint)
    return _number(words[place] for place in _MACHINE)


def _words(fingerprint: Fingerprint) -> list[str]:
    return [as_text(value) for value in steady_values(fingerprint)]


def _number(words: Iterable[str]) -> int:
    return int.from_bytes(hashlib.blake2b(" ".join(words).encode(), digest_size=8).digest(), signed=True)
