"""Who is calling a gRPC service, and what they may call."""

import hashlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import StrEnum


class Scope(StrEnum):
    DECIDE = "decide"
    SESSIONS = "sessions"
    LABELS = "labels"
    PROXY = "proxy"
    ADMIN = "admin"
    AUDIT = "audit"
    # One for each service's own key; no API key can have them.
    COLLECTOR = "collector"
    DETECTOR = "detector"
    POLICY = "policy"


API_SCOPES = (Scope.DECIDE, Scope.SESSIONS, Scope.LABELS, Scope.PROXY, Scope.ADMIN, Scope.AUDIT)


@dataclass(frozen=True, slots=True)
class Caller:
    id: str
    app: str
    scopes: frozenset[str]


Authenticate = Callable[[str], Awaitable[Caller | None]]


def key_hash(key: str) -> str:
    """Keys are long and random, so a fast hash is enough, and looking one up by it reveals nothing."""
    return hashlib.sha256(key.encode()).hexdigest()


def configured_caller(scope: Scope) -> Caller:
    """The holder of a key that comes from the settings."""
    return Caller(f"{scope}_key", "kenward", frozenset({scope}))


def only_policy(*policy_keys: str) -> Authenticate:
    callers = dict.fromkeys(map(key_hash, policy_keys), configured_caller(Scope.POLICY))

    async def authenticate(key: str) -> Caller | None:
        return callers.get(key_hash(key))

    return authenticate
