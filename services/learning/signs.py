"""Signs of tampering and automation in one capture. A value that is absent is never a sign."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ..common.verdicts import Kind
from . import claims
from .components import Components, at, lower, maker, names, systems, text, touch_points, touch_points_v2, user_agent

_MAKERS = {"windows": "windows", "mac": "apple", "macos": "apple", "ios": "apple", "linux": "unix", "android": "unix"}
_HEADLESS = re.compile(r"Headless|PhantomJS|SlimerJS")


class Sign(NamedTuple):
    kind: Kind
    summary: str
    is_shown: Callable[[Components], object]


def _differ(one: object, other: object) -> bool:
    return bool(one and other and one != other)


def _systems(components: Components) -> frozenset[str]:
    touch = touch_points(components)
    return systems(components, touch_points_v2(components) if touch is None else touch) or frozenset()


def _platform_maker(components: Components) -> str | None:
    return next((_MAKERS[system] for system in _systems(components)), None)


def _hint_header(components: Components) -> str:
    return (lower(at(components, "headers", "sec-ch-ua-platform")) or "").strip('"')


def _user_agent_header(components: Components) -> bool:
    """Only in engine or system, since proxies add to the header."""
    page, header = components, {"userAgent": at(components, "headers", "user-agent")}
    if not (claims.engine(page) and claims.engine(header)):
        return False
    return claims.engine(page) != claims.engine(header) or maker(user_agent(page)) != maker(user_agent(header))


def _hint_headers(components: Components) -> bool:
    """Only Blink sends them."""
    if text(at(components, "headers", "sec-ch-ua")) and _differ(claims.engine(components), "blink"):
        return True
    return _differ(_MAKERS.get(_hint_header(components)), _hinted_maker(components))


def _hinted_maker(components: Components) -> str | None:
    return _MAKERS.get(lower(at(components, "userAgentData", "platform")) or "")


def _claimed_system(components: Components) -> bool:
    """Asked for the desktop site, some Android browsers say that they run on Windows."""
    claimed = claims.engine(components) and maker(user_agent(components))
    named = (claimed, _hinted_maker(components))
    return "android" not in _systems(components) and any(_differ(one, _platform_maker(components)) for one in named)


def _graphics_system(components: Components) -> bool:
    renderer = text(at(components, "webGlBasics", "rendererUnmasked")) or text(components.get("webglVendorAndRenderer"))
    only_on = "windows" if "Direct3D" in (renderer or "") else "apple" if "Metal Renderer" in (renderer or "") else None
    return _differ(only_on, _platform_maker(components))


def _headless(components: Components) -> object:
    brands = names(at(components, "userAgentData", "brands")) or ()
    return _HEADLESS.search(user_agent(components)) or "HeadlessChrome" in brands


def _traits(components: Components) -> frozenset[str]:
    return names(components.get("automation")) or frozenset()


SIGNS = {
    "user_agent_header": Sign(
        Kind.TAMPERING, "This browser's requests and its page name different browsers.", _user_agent_header
    ),
    "client_hint_headers": Sign(Kind.TAMPERING, "This browser's client hints contradict its page.", _hint_headers),
    "claimed_system": Sign(Kind.TAMPERING, "This browser names one system and runs on another.", _claimed_system),
    "graphics_system": Sign(Kind.TAMPERING, "This browser's graphics belong to another system.", _graphics_system),
    "webdriver": Sign(
        Kind.AUTOMATION,
        "This browser is under remote control.",
        lambda c: c.get("webdriver") is True or "webdriver" in _traits(c),
    ),
    "headless": Sign(Kind.AUTOMATION, "This browser has no window.", _headless),
    "automation_tool": Sign(
        Kind.AUTOMATION, "This browser bears the marks of an automation tool.", lambda c: _traits(c) - {"webdriver"}
    ),
}


def read_signs(components: Components) -> frozenset[str]:
    return frozenset(name for name, sign in SIGNS.items() if sign.is_shown(components))
