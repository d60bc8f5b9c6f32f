"""Reads the audit log back, for a person: one record, or a search."""

import asyncio
import re
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from google.protobuf.json_format import MessageToDict

from ...common.accesses import resource_key
from ...common.store import Database
from ...v1.audit_pb2 import AuditRecord
from ..root_secret import RootSecret
from ..rule.terms import Effect, Reason, Trust
from ..tables import UNUSUAL, audit_records, subjects, token_keys
from .chain import record_id
from .columns import A_CHANGE
from .sealing import STRANGER, Sealer

_ROW = audit_records.c
_ORDER = _ROW.time_ms, _ROW.writer, _ROW.sequence
_RECORDS = sa.select(*_ORDER, _ROW.pseudonym, _ROW.record)
_NEWEST_FIRST = [column.desc() for column in _ORDER]
# An import of labels is one record with thousands of steps.
_LARGE_RECORD = 50_000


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


class Found(NamedTuple):
    entries: list[Entry]
    # Where to go on from, or None at the end.
    rest: Place | None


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

    def conditions(self, is_sqlite: bool, row: Any = _ROW) -> list[Any]:
        effect = A_CHANGE if self.changes else self.effect
        found: list[Any] = [row.effect != A_CHANGE] if self.changes is False else []
        if self.pseudonym is not None:
            found.append(row.pseudonym == self.pseudonym)
        # PostgreSQL picks a partial index by a literal value. SQLite needs the index's condition word for word,
        # which would make PostgreSQL expect too few rows, and sort them all.
        if effect is not None:
            found.append(row.effect == sa.literal(int(effect), literal_execute=True))
            found += [UNUSUAL["effect"]] * (is_sqlite and effect is not Effect.ALLOW)
        if self.reason is not None:
            found.append(row.reason == sa.literal(Reason(self.reason).value, literal_execute=True))
            found += [UNUSUAL["reason"]] * (is_sqlite and self.reason is not Reason.CLEARED)
        if self.resource is not None:
            found.append(row.resource == resource_key(*self.resource))
        if self.since_ms is not None:
            found.append(row.time_ms >= self.since_ms)
        if self.before is not None:
            found += [row.time_ms <= self.before.time_ms, sa.tuple_(*_order(row)) < tuple(self.before)]
        return found

    def by_one_index(self) -> "Search":
        """A wider search, in which every record that its index leads to is a result."""
        times = Search(since_ms=self.since_ms, before=self.before)
        if self.pseudonym is not None:
            return replace(times, pseudonym=self.pseudonym)
        if self.resource is not None:
            return replace(times, resource=self.resource)
        if self.reason not in (None, Reason.CLEARED):
            return replace(times, reason=self.reason)
        if self.changes or self.effect not in (None, Effect.ALLOW):
            return replace(times, changes=self.changes or None, effect=self.effect)
        return times


def _order(row: Any) -> list[Any]:
    return [row[column.name] for column in _ORDER]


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
        query = _RECORDS.where(*search.conditions(self._database.is_sqlite))
        return await self._entries(query.order_by(*_NEWEST_FIRST).limit(limit))

    async def page(self, search: Search, limit: int, most_read: int = 10_000) -> Found:
        """Newest first. Fields that are each common may never meet, so it may stop short, and says where."""
        is_sqlite = self._database.is_sqlite
        wide = sa.select(audit_records).where(*search.by_one_index().conditions(is_sqlite)).order_by(*_NEWEST_FIRST)
        row = wide.limit(most_read).subquery().c
        query = sa.select(*_order(row), row.pseudonym, row.record).where(*search.conditions(is_sqlite, row))
        entries = await self._entries(query.order_by(*(column.desc() for column in _order(row))).limit(limit + 1))
        if len(entries) > limit:
            return Found(entries[:limit], entries[limit - 1].place)
        last = await self._database.rows(wide.with_only_columns(*_ORDER).offset(most_read - 1).limit(1))
        return Found(entries, Place(*last[0]) if last else None)

    async def revoked_key_name(self, key_id: str, used_ms: int, most_read: int = 100_000) -> str | None:
        """From the record of its revocation, which is later than any use of the key and so is kept as long."""
        later = _RECORDS.where(_ROW.pseudonym == "", _ROW.time_ms >= used_ms).order_by(_ROW.time_ms)
        read = later.limit(most_read).subquery()
        holds = (self._database.holds(read.c.record, word.encode()) for word in ("revoke_api_key", key_id))
        for entry in await self._entries(sa.select(read).where(*holds).limit(100)):
            for step in entry.record.change.steps[:1]:
                if step.operation == "revoke_api_key" and step.details["id"] == key_id:
                    return step.details["app"]
        return None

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
            if len(row.record) > _LARGE_RECORD:
                await asyncio.sleep(0)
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
