"""Names whoever an audit record says acted."""

import re
from collections.abc import Iterable

from cachetools import TTLCache

from ..audit.lookup import Entry
from ..parts import Parts

_BUILT_IN = {
    "admin_key": "KENWARD_ADMIN_KEY",
    "browser": "The subject's browser",
    "detector": "The detector",
    "kenward": "Kenward",
}
_KEY_ID = re.compile("[0-9a-f]{12}")


class Actors:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._revoked: TTLCache[str, str] = TTLCache(10_000, 600)

    async def names(self, entries: Iterable[Entry]) -> dict[str, str]:
        names: dict[str, str] = {}
        for entry in entries:
            if (actor := entry.record.actor) not in names:
                names[actor] = await self._name(actor, entry.place.time_ms)
        return names

    async def _name(self, actor: str, used_ms: int) -> str:
        if key := self._parts.replica.state.api_keys.get(actor):
            return key.app
        if not _KEY_ID.fullmatch(actor):
            return _BUILT_IN.get(actor, actor)
        if (name := self._revoked.get(actor)) is None:
            found = await self._parts.audit.revoked_key_name(actor, used_ms)
            name = self._revoked[actor] = f"{found or actor} (key revoked)"
        return name
