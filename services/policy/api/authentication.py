"""Tells who holds a key."""

from contextlib import suppress

from ...common.callers import Caller, Scope, configured_caller, key_hash
from ...common.errors import Refusal
from ...common.settings import Settings
from ..state.replica import Replica


class Authenticator:
    def __init__(self, settings: Settings, replica: Replica) -> None:
        self._replica = replica
        self._configured = {
            key_hash(settings.reveal(f"{scope}_key")): configured_caller(scope)
            for scope in (Scope.COLLECTOR, Scope.DETECTOR)
        }
        if settings.admin_key:
            self._configured[key_hash(settings.reveal("admin_key"))] = configured_caller(Scope.ADMIN)

    async def __call__(self, key: str) -> Caller | None:
        hashed = key_hash(key)
        caller = self._replica.state.callers.get(hashed) or self._configured.get(hashed)
        if caller is None:
            # Another replica may have made the key a moment ago.
            with suppress(Refusal):
                return (await self._replica.sync()).callers.get(hashed)
        return caller
