"""The table of attributes, which drives reading, matching and explanation. A new signal is one row.

The figures are derived from two tables in ShuyaFeng/Browser_Fingerprint- (MIT): how often attributes survive
a week in FP-Stalker's data (Vastel et al. 2018), for m, and their entropy in Li and Cao's (2020), for u.
`source` says where a row departs from that.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from operator import eq

from . import components as read
from .components import Components, Value, at
from .levels import Level, chance, mostly_shared, or_different, overlap, within_rounding

Reader = Callable[[Components], Value | None]


class Group(Enum):
    """Attributes that tend to agree together, even between two browsers."""

    BROWSER = auto()
    SYSTEM = auto()
    GRAPHICS = auto()
    FONTS = auto()
    AUDIO = auto()
    HARDWARE = auto()
    SCREEN = auto()
    LOCALE = auto()


class Cause(Enum):
    """The most harmless event that explains a difference in an attribute."""

    UPDATE = auto()
    DISPLAY = auto()
    TRAVEL = auto()
    LANGUAGE = auto()
    # Possible for one browser, as with a new graphics card, but rare.
    REFIT = auto()
    NOTHING = auto()

    @property
    def everyday(self) -> bool:
        return self not in (Cause.REFIT, Cause.NOTHING)


@dataclass(frozen=True, slots=True)
class Attribute:
    # Shown to end users.
    name: str
    group: Group
    cause: Cause
    # Closest first; the last always holds.
    levels: tuple[Level, ...]
    source: str
    v5: Reader
    v2: Reader = lambda _: None
    # Whether FingerprintJS 2 and 5 measure it the same way.
    portable: bool = True
    # Whether it tells machines apart, and cannot be guessed from who and where the subject is.
    distinctive: bool = False


def _exact(m: float, u: float) -> tuple[Level, ...]:
    return or_different(Level("same", eq, m, u))


def _colour_depth(components: Components) -> Value | None:
    return read.number(components.get("colorDepth"))


def _time_zone(components: Components) -> Value | None:
    return read.text(components.get("timezone"))


ATTRIBUTES = (
    Attribute(
        "browser engine",
        Group.BROWSER,
        Cause.NOTHING,
        _exact(0.9999, 0.515),
        source="m estimated; u of the browser family in FP-Stalker's pairs",
        v5=read.engine,
        v2=read.engine_v2,
    ),
    Attribute(
        "browser brand",
        Group.BROWSER,
        Cause.REFIT,
        _exact(0.99, 0.6),
        source="estimated",
        v5=read.brands,
        v2=read.brands_v2,
        portable=False,
    ),
    Attribute(
        "user agent",
        Group.BROWSER,
        Cause.REFIT,
        _exact(0.5, 0.5),
        source="no weight, since anyone can copy it",
        v5=read.claim,
        v2=read.claim,
    ),
    Attribute(
        "operating system",
        Group.SYSTEM,
        Cause.NOTHING,
        or_different(Level("same", overlap, 0.9999, chance(1.74))),
        source="m estimated",
        v5=lambda c: read.systems(c, read.touch_points(c)),
        v2=lambda c: read.systems(c, read.touch_points_v2(c)),
    ),
    Attribute(
        "graphics card",
        Group.GRAPHICS,
        Cause.REFIT,
        _exact(0.9755, chance(7.31)),
        source="published",
        v5=lambda c: read.gpu(at(c, "webGlBasics", "rendererUnmasked")),
        v2=read.gpu_v2,
        distinctive=True,
    ),
    Attribute(
        "drawing of shapes",
        Group.GRAPHICS,
        Cause.UPDATE,
        _exact(0.86, chance(6.58)),
        source="published, for canvas",
        v5=lambda c: read.image(at(c, "canvas", "geometry")),
        v2=lambda c: read.image(at(c, "webgl", 0)),
        portable=False,
        distinctive=True,
    ),
    Attribute(
        "drawing of text",
        Group.GRAPHICS,
        # Chromium also draws it differently at another display scale.
        Cause.UPDATE,
        _exact(0.86, chance(6.58)),
        source="published, for canvas",
        v5=lambda c: read.image(at(c, "canvas", "text")),
        v2=lambda c: read.image(read.line(c.get("canvas"), "canvas fp:")),
        portable=False,
        distinctive=True,
    ),
    Attribute(
        "fonts",
        Group.FONTS,
        Cause.REFIT,
        or_different(Level("same", eq, 0.6233, chance(8.03)), Level("similar", mostly_shared, 0.35, 0.2)),
        source="published; `similar` estimated",
        v5=lambda c: read.names(c.get("fonts")),
        v2=lambda c: read.names(c.get("fonts")),
        portable=False,
        distinctive=True,
    ),
    Attribute(
        "text size",
        Group.FONTS,
        Cause.DISPLAY,
        or_different(Level("same", within_rounding, 0.9, 0.25)),
        source="estimated",
        v5=read.font_widths,
        portable=False,
    ),
    Attribute(
        "audio",
        Group.AUDIO,
        Cause.UPDATE,
        _exact(0.9, chance(3.86)),
        source="m estimated",
        v5=lambda c: read.number(c.get("audio")),
        v2=read.audio_v2,
        portable=False,
    ),
    Attribute(
        "processor cores",
        Group.HARDWARE,
        Cause.REFIT,
        _exact(0.99, chance(2.0)),
        source="m estimated",
        v5=lambda c: read.cores(c, read.engine(c)),
        v2=lambda c: read.cores(c, read.engine_v2(c)),
    ),
    Attribute(
        "processor type",
        Group.HARDWARE,
        Cause.REFIT,
        _exact(0.999, 0.5),
        source="estimated",
        v5=lambda c: read.number(c.get("architecture")),
        portable=False,
    ),
    Attribute(
        "memory",
        Group.HARDWARE,
        Cause.REFIT,
        _exact(0.98, 0.6),
        source="estimated",
        v5=read.memory,
        v2=read.memory,
    ),
    Attribute(
        "touch screen",
        Group.HARDWARE,
        Cause.DISPLAY,
        _exact(0.97, 0.6),
        source="estimated",
        v5=read.touch_points,
        v2=read.touch_points_v2,
    ),
    Attribute(
        "screen size",
        Group.SCREEN,
        Cause.DISPLAY,
        _exact(0.795, 0.144),
        source="u from FP-Stalker's pairs",
        v5=read.screen,
        v2=read.screen,
    ),
    Attribute(
        "colour depth",
        Group.SCREEN,
        Cause.DISPLAY,
        _exact(0.95, chance(0.95)),
        source="m estimated",
        v5=_colour_depth,
        v2=_colour_depth,
    ),
    Attribute(
        "language",
        Group.LOCALE,
        Cause.LANGUAGE,
        _exact(0.9587, chance(4.92)),
        source="published",
        v5=lambda c: read.lower(at(c, "languages", 0, 0)),
        v2=lambda c: read.lower(c.get("language")),
    ),
    Attribute(
        "time zone",
        Group.LOCALE,
        Cause.TRAVEL,
        _exact(0.8772, chance(1.62)),
        source="published",
        v5=_time_zone,
        v2=_time_zone,
    ),
)
