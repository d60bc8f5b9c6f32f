"""Reads the audit log back, for a person: one record, or a search."""

import re
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from google.protobuf.json_format import MessageToDict

from ...common.store import Database
from ...v1.audit_pb2 import AuditRecord
from ..root_secret import RootSecret
from ..rule.terms import Effect, Reason, Trust
from ..tables import UNUSUAL, audit_records, subjects, token_keys
from .chain import record_id
from .columns import A_CHANGE, resource_key
from .sealing import STRANGER, Sealer

_ROW = audit_records.c
_ORDER = _ROW.time_ms, _ROW.writer, _ROW.sequence
_RECORDS = sa.select(*_ORDER, _ROW.pseudonym, _ROW.record)


class Place(NamedTuple):
    """Where a record stands among all others."""

    time_ms: int
    writer: str
    sequence: int


@dataclass(frozen=True)
class Entry:
    place: Place
    # None for a change about no subject, a name that Kenward had no record of, and an erased subject.
    subject: str | None
    # Its `sealed` is empty if it could be opened.
    record: AuditRecord

    @property
    def id(self) -> str:
        return record_id(self.place.writer, self.place.sequence)

    def as_json(self) -> dict[str, Any]:
        record, decision = self.record, self.record.decision
        common = {
            "id": self.id,
            "time": datetime.fromtimestamp(record.time_ms / 1000, UTC).isoformat(timespec="milliseconds"),
            "subject": self.subject,
            "pseudonym": record.pseudonym,
            "erased": bool(record.sealed),
            "actor": record.actor,
            "revision": record.revision,
        }
        if record.HasField("change"):
            return common | MessageToDict(record.change, preserving_proto_field_name=True)
        return (
            common
            | {field.name: getattr(decision, field.name) for field in decision.DESCRIPTOR.fields}
            | {
                "effect": Effect(decision.effect).name,
                "reasons": list(decision.reasons),
                "group_identities": list(decision.group_identities),
                "trust": Trust(decision.trust).name.lower(),
            }
        )


@dataclass(frozen=True)
class Search:
    """Each field that is set narrows it, and each has an index."""

    # True for changes alone, and False for decisions alone.
    changes: bool | None = None
    pseudonym: str | None = None
    effect: Effect | None = None
    # A decision's first.
    reason: Reason | None = None
    resource: tuple[str, str] | None = None
    since_ms: int | None = None
    # The last of the page before; or with an empty writer, a time.
    before: Place | None = None

    def conditions(self) -> list[Any]:
        effect = A_CHANGE if self.changes else self.effect
        found: list[Any] = [_ROW.effect != A_CHANGE] if self.changes is False else []
        if self.pseudonym is not None:
            found.append(_ROW.pseudonym == self.pseudonym)
        # A partial index is used only by a query that repeats its condition word for word.
        if effect is not None:
            found += [_ROW.effect == int(effect), *[UNUSUAL["effect"]] * (effect is not Effect.ALLOW)]
        if self.reason is not None:
            found += [_ROW.reason == str(self.reason), *[UNUSUAL["reason"]] * (self.reason is not Reason.CLEARED)]
        if self.resource is not None:
            found.append(_ROW.resource == resource_key(*self.resource))
        if self.since_ms is not None:
            found.append(_ROW.time_ms >= self.since_ms)
        if self.before is not None:
            found += [_ROW.time_ms <= self.before.time_ms, sa.tuple_(*_ORDER) < tuple(self.before)]
        return found


class AuditReader:
    """It needs only the database, so it works while the services are down."""

    def __init__(self, database: Database, secret: RootSecret) -> None:
        self._database = database
        self._sealer = Sealer(secret)

    async def find(self, record_id: str) -> Entry | None:
        parts = re.fullmatch(r"([0-9a-z]+)-([0-9]{1,18})", record_id.strip().lower())
        if parts is None:
            return None
        found = await self._entries(_RECORDS.where(_ROW.writer == parts[1], _ROW.sequence == int(parts[2])))
        return found[0] if found else None

    async def search(self, search: Search, limit: int) -> list[Entry]:
        """Newest first."""
        newest_first = (column.desc() for column in _ORDER)
        return await self._entries(_RECORDS.where(*search.conditions()).order_by(*newest_first).limit(limit))

    async def all(self, search: Search, page: int = 500) -> AsyncIterator[Entry]:
        """Newest first, in pages so small that decisions do not wait long for the event loop."""
        while entries := await self.search(search, page):
            for entry in entries:
                yield entry
            search = replace(search, before=entries[-1].place)

    async def _entries(self, query: sa.Executable) -> list[Entry]:
        rows = await self._database.rows(query)
        owners = await self._owners([row.pseudonym for row in rows]) if rows else {}
        entries = []
        for row in rows:
            record, (name, salt) = AuditRecord.FromString(row.record), owners.get(row.pseudonym, (None, ""))
            if salt:
                self._sealer.open(record, salt)
            entries.append(Entry(Place(row.time_ms, row.writer, row.sequence), name, record))
        return entries

    async def _owners(self, pseudonyms: Sequence[str]) -> dict[str, tuple[str | None, str]]:
        """The name and the salt behind each pseudonym that still has them."""
        known = sa.select(subjects.c.pseudonym, subjects.c.id, subjects.c.salt)
        rows = await self._database.rows(known.where(subjects.c.pseudonym.in_(set(pseudonyms))))
        owners: dict[str, tuple[str | None, str]] = {row.pseudonym: (row.id, row.salt) for row in rows}
        if any(one.startswith(STRANGER) for one in pseudonyms):
            keys = await self._database.rows(sa.select(token_keys.c.id, token_keys.c.salt))
            owners |= {f"{STRANGER}{key.id}": (None, key.salt) for key in keys}
        return owners
