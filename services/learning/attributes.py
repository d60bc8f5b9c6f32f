"""The table of attributes, which drives reading, matching, the networks' inputs and explanation.

A new signal is one row.

The figures are derived from two tables in ShuyaFeng/Browser_Fingerprint- (MIT): how often attributes survive
a week in FP-Stalker's data (Vastel et al. 2018), for m, and their entropy in Li and Cao's (2020), for u.
`source` says where a row departs from that.
"""

import math
from operator import eq, lt
from typing import Any

from . import claims, signals
from . import components as read
from .attribute import Attribute, Cause, Group, Matched, Reader
from .components import Components, Value, at
from .levels import Level, always, chance, mostly_shared, or_different, overlap, same_version, within_rounding
from .signs import read_signs


def _exact(m: float, u: float) -> tuple[Level, ...]:
    return or_different(Level("same", eq, m, u))


def _colour_depth(components: Components) -> Value | None:
    return read.number(components.get("colorDepth"))


def _time_zone(components: Components) -> Value | None:
    return read.text(components.get("timezone"))


MATCHED = (
    Matched(
        "browser engine",
        group=Group.BROWSER,
        cause=Cause.NOTHING,
        levels=_exact(0.9999, 0.515),
        source="m estimated; u of the browser family in FP-Stalker's pairs",
        v5=read.engine,
        v2=read.engine_v2,
    ),
    Matched(
        "browser brand",
        group=Group.BROWSER,
        cause=Cause.REFIT,
        levels=_exact(0.99, 0.6),
        source="estimated",
        v5=read.brands,
        v2=read.brands_v2,
        portable=False,
    ),
    Matched(
        "user agent",
        group=Group.BROWSER,
        cause=Cause.REFIT,
        levels=_exact(0.5, 0.5),
        source="no weight, since anyone can copy it",
        v5=read.claim,
        v2=read.claim,
    ),
    Matched(
        "browser version",
        group=Group.BROWSER,
        cause=Cause.REFIT,
        levels=(
            Level("same", same_version, 0.5, 0.5),
            Level("newer", lt, 0.3, 0.3),
            Level("older", always, 0.005, 0.2, differs=True),
        ),
        source="no weight unless it goes down; estimated",
        v5=claims.version,
        v2=claims.version,
        returns=False,
    ),
    Matched(
        "operating system",
        group=Group.SYSTEM,
        cause=Cause.NOTHING,
        levels=or_different(Level("same", overlap, 0.9999, chance(1.74))),
        source="m estimated",
        v5=lambda c: read.systems(c, read.touch_points(c)),
        v2=lambda c: read.systems(c, read.touch_points_v2(c)),
    ),
    Matched(
        "graphics card",
        group=Group.GRAPHICS,
        cause=Cause.REFIT,
        levels=_exact(0.9755, chance(7.31)),
        source="published",
        v5=read.gpu_v5,
        v2=read.gpu_v2,
        distinctive=True,
        pixel=signals.listed,
    ),
    Matched(
        "drawing of shapes",
        group=Group.GRAPHICS,
        cause=Cause.UPDATE,
        levels=_exact(0.86, chance(6.58)),
        source="published, for canvas",
        v5=lambda c: read.image(at(c, "canvas", "geometry")),
        v2=lambda c: read.image(at(c, "webgl", 0)),
        portable=False,
        distinctive=True,
        pixel=signals.checksum,
        farbled=True,
    ),
    Matched(
        "drawing of text",
        group=Group.GRAPHICS,
        # Chromium also draws it differently at another display scale.
        cause=Cause.UPDATE,
        levels=_exact(0.86, chance(6.58)),
        source="published, for canvas",
        v5=lambda c: read.image(at(c, "canvas", "text")),
        v2=lambda c: read.image(read.line(c.get("canvas"), "canvas fp:")),
        portable=False,
        distinctive=True,
        pixel=signals.checksum,
        farbled=True,
    ),
    Matched(
        "fonts",
        group=Group.FONTS,
        cause=Cause.REFIT,
        levels=or_different(Level("same", eq, 0.6233, chance(8.03)), Level("similar", mostly_shared, 0.35, 0.2)),
        source="published; `similar` estimated",
        v5=lambda c: read.names(c.get("fonts")),
        v2=lambda c: read.names(c.get("fonts")),
        portable=False,
        distinctive=True,
        pixel=signals.checksum_of_ten,
    ),
    Matched(
        "text size",
        group=Group.FONTS,
        cause=Cause.DISPLAY,
        levels=or_different(Level("same", within_rounding, 0.9, 0.25)),
        source="estimated",
        v5=read.font_widths,
        portable=False,
    ),
    Matched(
        "audio",
        group=Group.AUDIO,
        cause=Cause.UPDATE,
        levels=_exact(0.9, chance(3.86)),
        source="m estimated",
        v5=lambda c: read.number(c.get("audio")),
        v2=read.audio_v2,
        portable=False,
        pixel=float,
        token=lambda total: f"{min(total, 1e6):.1f}",
        farbled=True,
    ),
    Matched(
        "processor cores",
        group=Group.HARDWARE,
        cause=Cause.REFIT,
        levels=_exact(0.99, chance(2.0)),
        source="m estimated",
        v5=lambda c: read.cores(c, read.engine(c)),
        v2=lambda c: read.cores(c, read.engine_v2(c)),
        farbled=True,
    ),
    Matched(
        "processor type",
        group=Group.HARDWARE,
        cause=Cause.REFIT,
        levels=_exact(0.999, 0.5),
        source="estimated",
        v5=lambda c: read.number(c.get("architecture")),
        portable=False,
    ),
    Matched(
        "memory",
        group=Group.HARDWARE,
        cause=Cause.REFIT,
        levels=_exact(0.98, 0.6),
        source="estimated",
        v5=read.memory,
        v2=read.memory,
        farbled=True,
    ),
    Matched(
        "touch screen",
        group=Group.HARDWARE,
        cause=Cause.DISPLAY,
        levels=_exact(0.97, 0.6),
        source="estimated",
        v5=read.touch_points,
        v2=read.touch_points_v2,
        pixel=str,
    ),
    Matched(
        "screen size",
        group=Group.SCREEN,
        cause=Cause.DISPLAY,
        levels=_exact(0.795, 0.144),
        source="u from FP-Stalker's pairs",
        v5=read.screen,
        v2=read.screen,
        pixel=math.prod,
        farbled=True,
    ),
    Matched(
        "colour depth",
        group=Group.SCREEN,
        cause=Cause.DISPLAY,
        levels=_exact(0.95, chance(0.95)),
        source="m estimated",
        v5=_colour_depth,
        v2=_colour_depth,
        pixel=float,
    ),
    Matched(
        "language",
        group=Group.LOCALE,
        cause=Cause.LANGUAGE,
        levels=_exact(0.9587, chance(4.92)),
        source="published",
        v5=lambda c: read.lower(at(c, "languages", 0, 0)),
        v2=lambda c: read.lower(c.get("language")),
        pixel=signals.short,
    ),
    Matched(
        "time zone",
        group=Group.LOCALE,
        cause=Cause.TRAVEL,
        levels=_exact(0.8772, chance(1.62)),
        source="published",
        v5=_time_zone,
        v2=_time_zone,
        pixel=signals.short,
    ),
)


def _both(name: str, reader: Reader, **uses: Any) -> Attribute:
    return Attribute(name, reader, reader, **uses)


SIGNS_SHOWN = _both("signs", read_signs, claimed=True)
CLAIMED_FAMILY = _both("claimed family", claims.family, pixel=str, token=str, claimed=True)
CLAIMED_ENGINE = _both("claimed engine", claims.engine, claimed=True)

# The matched rows come first. With their pixels, these make the 34 of the paper's section 4.2.3.
ATTRIBUTES: tuple[Attribute, ...] = (
    *MATCHED,
    SIGNS_SHOWN,
    CLAIMED_FAMILY,
    CLAIMED_ENGINE,
    _both("claimed system", claims.system, pixel=str, token=str, claimed=True),
    _both("claimed desktop", claims.is_desktop, pixel=float, claimed=True),
    *(
        Attribute(f"lied about {what.lower()}", v2=signals.flag(f"hasLied{what}"), pixel=float, claimed=True)
        for what in ("Languages", "Resolution", "Os", "Browser")
    ),
    _both("reported memory", signals.number_of("deviceMemory"), pixel=float),
    _both("reported cores", signals.number_of("hardwareConcurrency"), pixel=float),
    _both("session storage", signals.flag("sessionStorage"), pixel=float),
    _both("local storage", signals.flag("localStorage"), pixel=float),
    _both("Web SQL", signals.flag("openDatabase"), pixel=float, token=signals.yes_or_no),
    _both("processor class", signals.word_of("cpuClass"), pixel=str),
    _both("platform", signals.word_of("platform"), pixel=str, token=signals.first_word),
    _both("plugin count", signals.plugin_count, pixel=float, token=lambda count: f"{min(count, 6):.0f}"),
    Attribute("IndexedDB", signals.flag("indexedDB"), signals.flag("indexedDb"), pixel=float),
    Attribute("available screen", signals.available_area, signals.available_area_v2, pixel=float),
    Attribute(
        "graphics maker",
        signals.webgl("vendorUnmasked"),
        signals.graphics_maker_v2,
        pixel=str,
        token=signals.first_word,
    ),
    Attribute("pixel ratio", v2=signals.number_of("pixelRatio"), pixel=float),
    Attribute("time zone offset", v2=signals.offset_minutes, pixel=float),
    Attribute("DHTML behaviours", v2=signals.flag("addBehavior"), pixel=float),
    Attribute("ad blocker", v2=signals.flag("adBlock"), pixel=float),
    Attribute("Do Not Track", v2=signals.do_not_track, pixel=str, token=str),
    Attribute("media devices", v2=lambda c: read.names(c.get("enumerateDevices")), pixel=signals.checksum_of_ten),
    Attribute("PDF plugins", signals.pdf_plugins("name"), signals.pdf_plugins(0), token=signals.listed),
    Attribute("WebGL vendor", signals.webgl("vendor"), signals.webgl_v2("vendor"), token=str),
    Attribute("WebGL version", signals.webgl("version"), signals.webgl_v2("version"), token=signals.version_style),
    Attribute(
        "shading language",
        signals.webgl("shadingLanguageVersion"),
        signals.webgl_v2("shading language version"),
        token=signals.version_style,
    ),
    Attribute("WebGL options", signals.context_attributes, token=lambda all: str("desynchronized" in all)),
    Attribute("vendor", signals.vendor, token=str),
    Attribute("vendor's globals", lambda c: read.names(c.get("vendorFlavors")), token=signals.listed),
    Attribute("language lists", signals.language_lists, token=str),
    _both("memory API", signals.offered("deviceMemory", read.number), token=signals.yes_or_no),
    *(
        Attribute(name, signals.offered(component, is_value), token=signals.yes_or_no)
        for name, component, is_value in (
            ("processor API", "osCpu", read.text),
            ("client hints API", "userAgentData", lambda raw: at(raw, "brands") is not None),
            ("inverted colours query", "invertedColors", signals.is_flag),
            ("transparency query", "reducedTransparency", signals.is_flag),
            ("click measurement API", "privateClickMeasurement", read.text),
        )
    ),
)
