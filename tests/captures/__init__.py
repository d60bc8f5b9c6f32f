"""Captures of real headless browsers on Linux, in the shape that the agent sends."""

from pathlib import Path

import orjson

CHROMIUM = Path(__file__).with_name("chromium.json")
FIREFOX = Path(__file__).with_name("firefox.json")


def altered(path: Path, user_agent: str | None = None, **values: object) -> bytes:
    """The capture with these components' values replaced."""
    capture = orjson.loads(path.read_bytes())
    capture["userAgent"] = user_agent or capture["userAgent"]
    capture["components"] |= {name: {"value": value} for name, value in values.items()}
    return orjson.dumps(capture)
