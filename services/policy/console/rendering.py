"""Turns a page into HTML."""

import asyncio
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlencode

from google.protobuf.timestamp_pb2 import Timestamp
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.responses import HTMLResponse

from ..audit.sealing import STRANGER
from ..rule.terms import Effect, Trust
from . import wording
from .actions import NOTICES
from .pages import Page
from .waterfall import waterfall

# Controls, and the marks that reorder or hide text: with them, one name could pass for another.
_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff]")


class Renderer:
    def __init__(self, base: str) -> None:
        self._templates = Environment(
            loader=FileSystemLoader(Path(__file__).with_name("templates")),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._templates.filters |= {"shown": _shown, "utc": _utc, "sentence": _sentence, "waterfall": waterfall}
        self._templates.globals |= {
            "url": lambda page, /, **query: base + _address(page, query),
            "address": _address,
            "wording": wording,
            "notices": NOTICES,
            "Effect": Effect,
            "Trust": Trust,
            "STRANGER": STRANGER,
        }

    async def render(self, page: Page, **shared: object) -> HTMLResponse:
        """In a thread, since the event loop also serves decisions."""
        values = {"operator": None, "refusal": None, "fields": {}, "here": "", "back": ""} | shared | page.values
        return HTMLResponse(await asyncio.to_thread(lambda: self._templates.get_template(page.template).render(values)))


def _address(page: str, query: Mapping[str, object]) -> str:
    kept = {name: value for name, value in query.items() if value and name != "done"}
    return f"{page}?{urlencode(kept)}" if kept else page


def _shown(text: str, most: int = 2000) -> str:
    visible = _UNSEEN.sub(lambda found: f"\\u{ord(found[0]):04x}", text[:most])
    return f"{visible}…" if len(text) > most else visible


def _utc(time: int | Timestamp) -> str:
    seconds = time.seconds if isinstance(time, Timestamp) else time // 1000
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S}"


def _sentence(text: object) -> str:
    words = str(text).rstrip(".")
    return f"{words[:1].upper()}{words[1:]}."
