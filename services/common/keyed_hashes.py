"""Replaces a capture's most telling values with keyed hashes, so that a stored one tracks nobody on another site.

What the matcher asks of each value still works: equality, the overlap of fonts, and a graphics card's words.
"""

import hashlib
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import orjson

from .capture_words import GRAPHICS_STACK, GRAPHICS_WORD, LONGEST_NAME, PLACEHOLDERS

Hash = Callable[[object], str]

_MOST_FONTS = 256


def _whole(value: object, hashed: Hash) -> object:
    return value if value is None or (isinstance(value, str) and value.lower() in PLACEHOLDERS) else hashed(value)


def _image(value: object, hashed: Hash) -> object:
    return _whole(value, hashed) if isinstance(value, str) else None


def _each(value: object, hashed: Hash) -> object:
    if isinstance(value, list) and len(value) <= _MOST_FONTS and all(isinstance(one, str) for one in value):
        return sorted(map(hashed, value))
    return _whole(value, hashed)


def _card(value: object, hashed: Hash) -> object:
    """The words for the route to the card stay, since they show which system it is."""

    def replace(word: re.Match[str]) -> str:
        return word[0] if GRAPHICS_STACK.fullmatch(word[0].lower()) else hashed(word[0].lower())

    if not isinstance(value, str) or value.lower() in PLACEHOLDERS:
        return _whole(value, hashed)
    return GRAPHICS_WORD.sub(replace, value[:LONGEST_NAME])


def _audio(value: object, hashed: Hash) -> object:
    """The first decimal tells the engine, and the classifier needs it. The digits after it tell the machine."""
    if isinstance(value, float) and value >= 0:
        return round(value, 1) + int(hashed(value)[1:], 16) / 16**12 / 25
    return value


_WEBGL_LISTS = "parameters", "shaderPrecisions", "extensions", "extensionParameters", "unsupportedExtensions"
# A component, the field of its value if any, and how that is hashed.
_HASHED: tuple[tuple[str, str, Callable[[object, Hash], object]], ...] = (
    ("canvas", "geometry", _image),
    ("canvas", "text", _image),
    ("fonts", "", _each),
    ("audio", "", _audio),
    ("math", "", _whole),
    ("domBlockers", "", _whole),
    ("userAgentData", "model", _whole),
    ("userAgentData", "platformVersion", _whole),
    ("webGlBasics", "renderer", _card),
    ("webGlBasics", "rendererUnmasked", _card),
    *(("webGlExtensions", name, _whole) for name in _WEBGL_LISTS),
)


def keyed_hash(key: bytes, value: object) -> str:
    return "h" + hashlib.blake2b(orjson.dumps(value), key=key, digest_size=6).hexdigest()


def with_keyed_hashes(capture: bytes, key: bytes) -> bytes:
    """Takes and gives an agent's capture as JSON with sorted keys."""
    hashed = partial(keyed_hash, key)
    parsed: dict[str, Any] = orjson.loads(capture)
    for name, field, replace in _HASHED:
        holder, place = parsed["components"], name
        for step in ("value", field):
            if isinstance(inner := holder.get(place), dict) and step in inner:
                holder, place = inner, step
        if place in holder and (place == field or not field):
            holder[place] = replace(holder[place], hashed)
    return orjson.dumps(parsed)
