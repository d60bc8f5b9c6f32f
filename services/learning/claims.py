"""What a user agent says that the browser is."""

import re
import zlib
from typing import NamedTuple

import ua_parser

from .components import Components, user_agent

# The first that matches. Every browser on iOS is WebKit, whatever its name, and Blink froze its token at 537.36.
_ENGINES = (
    ("webkit", re.compile(r"iPhone|iPad|iPod|CriOS/|FxiOS/|EdgiOS/|AppleWebKit/6")),
    ("edgehtml", re.compile(r"Edge/\d")),
    ("blink", re.compile(r"Chrom(e|ium)/\d")),
    ("gecko", re.compile(r"Gecko/\d")),
    ("trident", re.compile(r"Trident/\d")),
)
_VARIANT = re.compile(r"mobile|headless|\b(ios|android|webview|ui/wkwebview|touch|internet|browser)\b|[^a-z0-9]")
_SYSTEM = re.compile(r"Windows|Android|iPhone|iPad|CrOS|Mac OS X")


class Claim(NamedTuple):
    """Either is empty where the user agent does not say."""

    family: str
    engine: str


def family(components: Components) -> str | None:
    browser = ua_parser.parse_user_agent(agent) if (agent := user_agent(components)) else None
    name = _VARIANT.sub("", browser.family.lower())[:32] if browser else ""
    return "chrome" if name == "chromium" else name or None


def version(components: Components) -> tuple[float, ...] | None:
    """The family as a number, and the major version, which a reduced user agent keeps."""
    browser = ua_parser.parse_user_agent(agent) if (agent := user_agent(components)) else None
    if not (browser and re.fullmatch(r"[0-9]{1,6}", browser.major or "")):
        return None
    return float(zlib.crc32((family(components) or "").encode())), float(browser.major or 0)


def engine(components: Components) -> str | None:
    agent = user_agent(components)
    return next((name for name, pattern in _ENGINES if pattern.search(agent)), None)


def system(components: Components) -> str | None:
    found = _SYSTEM.search(agent := user_agent(components))
    return found[0] if found else "other" if agent else None


def is_desktop(components: Components) -> float | None:
    return float("Mobi" not in agent) if (agent := user_agent(components)) else None
