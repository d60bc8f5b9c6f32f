"""What a row of the table of attributes can say."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from .components import Components, Value
from .levels import Level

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


def unreported(_: Components) -> None:
    return None


@dataclass(frozen=True, slots=True)
class Attribute:
    # Shown to end users, and stored in models: a reader that changes its meaning needs a new name.
    name: str
    v5: Reader = unreported
    v2: Reader = unreported
    # Whether FingerprintJS 2 and 5 measure it the same way.
    portable: bool = True
    # What the paper's networks are given for a value: a number, or a word to be enumerated.
    pixel: Callable[[Any], float | str] | None = None
    # What the compact network is given. Only what the engine or the system decides, not the user or the machine.
    token: Callable[[Any], str] | None = None
    # Whether it follows from what the browser says that it is. No served network sees these.
    claimed: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Matched(Attribute):
    """An attribute that the matcher weighs."""

    group: Group
    cause: Cause
    # Closest first; the last always holds.
    levels: tuple[Level, ...]
    source: str
    # Whether it tells machines apart, and cannot be guessed from who and where the subject is.
    distinctive: bool = False
    # Whether a value can come back once it has changed.
    returns: bool = True
    # Whether Brave makes it up anew for each session, so that measuring twice shows nothing.
    farbled: bool = False
