"""What callers pass in and get back."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Self

_SESSION_OVER = frozenset({"token_invalid", "other_subject", "other_app", "session_ended", "session_expired"})


class Effect(StrEnum):
    ALLOW = "ALLOW"
    DENY = "DENY"
    STEP_UP = "STEP_UP"
    RENEW = "RENEW"


class Trust(StrEnum):
    UNKNOWN = "unknown"
    FAMILIAR = "familiar"
    TRUSTED = "trusted"


@dataclass(frozen=True)
class Visit:
    """Who is asking and from where, as the app sees it."""

    subject: str
    token: str = field(repr=False)
    address: str
    user_agent: str
    login_id: str = ""

    @classmethod
    def from_request(
        cls, subject: str, *, cookies: Mapping[str, str], headers: Mapping[str, str], address: str, login_id: str = ""
    ) -> Self:
        """`address` is the client's. Forwarded headers are not read: only the app knows its proxies."""
        user_agent = next((value for name, value in headers.items() if name.lower() == "user-agent"), "")
        return cls(subject, token_in(cookies), address, user_agent, login_id)


@dataclass(frozen=True)
class Login:
    """One login to the app. `Login()` is a new one; keep its fields in the app's session."""

    id: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    strong: bool = False
    time: datetime = field(default_factory=lambda: datetime.now(UTC))

    def __post_init__(self) -> None:
        if self.time.utcoffset() is None:
            raise ValueError("Login.time has no time zone; use datetime.now(UTC)")


@dataclass(frozen=True)
class Resource:
    type: str
    id: str
    label: str = ""


@dataclass(frozen=True)
class Ticket:
    value: str = field(repr=False)
    enrols: bool = False
    # The app is in shadow mode, so the renewal page offers enrolment.
    shadow: bool = False


@dataclass(frozen=True)
class Decision:
    """True only when its effect is ALLOW."""

    id: str
    effect: Effect
    reasons: tuple[str, ...]
    trust: Trust
    revision: int
    challenge: str = field(default="", repr=False)

    @property
    def allowed(self) -> bool:
        return self.effect is Effect.ALLOW

    @property
    def session_over(self) -> bool:
        """The token has no live session of this subject behind it: sign the user out."""
        return self.effect is Effect.DENY and not _SESSION_OVER.isdisjoint(self.reasons)

    def __bool__(self) -> bool:
        return self.allowed


@dataclass(frozen=True)
class Bound:
    """The labels with one of these levels, and no compartment but these; with `exact`, all of these."""

    levels: tuple[str, ...]
    compartments: tuple[str, ...]
    exact: bool


@dataclass(frozen=True)
class Filter:
    """A check would allow exactly the labels within one of the bounds."""

    decision: Decision
    bounds: tuple[Bound, ...]
    more_after_step_up: bool

    def allows(self, label: str) -> bool:
        level, colon, listed = label.partition(":")
        names = {name.strip() for name in listed.split(",")} if colon else set()
        return any(
            level.strip() in one.levels
            and (names == set(one.compartments) if one.exact else names.issubset(one.compartments))
            for one in self.bounds
        )

    def __bool__(self) -> bool:
        return bool(self.bounds)


@dataclass(frozen=True)
class Grant:
    identity: str
    clearance: str = ""


@dataclass(frozen=True)
class Browser:
    id: str
    name: str
    enrolled: bool
    revoked: bool
    verdict: str
    step_up: str
    step_up_time: datetime | None
    seen_time: datetime | None


@dataclass(frozen=True)
class Session:
    id: str
    app: str
    browser_id: str
    browser_name: str
    trust: Trust
    trust_reason: str
    open_time: datetime | None
    active_time: datetime | None


@dataclass(frozen=True)
class Standing:
    """A live session and what limits it. `ceiling` is a label, "" for nothing, or None for no ceiling."""

    session: Session
    grants: tuple[Grant, ...]
    ceiling: str | None
    verdict: str


@dataclass(frozen=True)
class _Decided:
    decision: Decision

    def __bool__(self) -> bool:
        return self.decision.allowed


@dataclass(frozen=True)
class Write(_Decided):
    """A write that a user asked for. It happened, at `revision`, only if the decision allowed it."""

    revision: int


@dataclass(frozen=True)
class OwnBrowsers(_Decided):
    browsers: tuple[Browser, ...]


def token_in(cookies: Mapping[str, str]) -> str:
    return cookies.get("__Host-kenward") or cookies.get("kenward", "")
