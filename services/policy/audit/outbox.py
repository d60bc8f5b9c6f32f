"""A decision's audit record is written to a local file before the decision leaves, and shipped later."""

import asyncio
import secrets
import sqlite3
from collections.abc import Iterable
from pathlib import Path

import structlog

from ...common.bus import Bus, Message, Topic
from ...common.errors import BadInput, Cause, Refusal
from ...v1.audit_pb2 import AuditBatch, AuditRecord
from .chain import FIRST_LINK, ChainKey, record_id

log = structlog.get_logger(__name__)

_BATCH_BYTES = 256 * 1024  # twice this still fits one Kafka message
_SHIPMENT_BYTES = 4 * 1024 * 1024


class Outbox:
    """The records of one turn of the event loop share one commit.

    A commit reaches the operating system but does not wait for the disk: it survives `kill -9`, while a
    power cut can take the last moments. Each start is a new writer, so a sequence number is never reused.
    """

    def __init__(self, path: Path, limit_bytes: int, key: ChainKey) -> None:
        try:
            self._file = sqlite3.connect(path, isolation_level=None, timeout=0)
            self._file.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS batches (id INTEGER PRIMARY KEY, batch BLOB NOT NULL);"
            )
        except sqlite3.Error as error:
            raise BadInput(f"{path}: {error}; each running policy service needs an outbox file of its own") from None
        self.size: int = self._file.execute("SELECT coalesce(sum(length(batch)), 0) FROM batches").fetchone()[0]
        self._limit = limit_bytes
        self._key = key
        self._writer = secrets.token_hex(8)
        self._sequence, self._link, self._last_ms = 0, FIRST_LINK, 0
        self._records: list[bytes] = []
        self._record_bytes = 0
        self._waiters: list[asyncio.Future[str]] = []
        self._shipping = asyncio.Lock()

    def has_room(self) -> bool:
        return self.size < self._limit

    def record(self, record: AuditRecord) -> asyncio.Future[str]:
        """Resolves to the record's id once it is stored."""
        if not self.has_room():
            raise Refusal(Cause.OUTBOX_FULL, "the audit outbox is full, so no decision can be recorded")
        # Time never runs backwards within a chain, so retention always removes a prefix of it.
        record.time_ms = self._last_ms = max(record.time_ms, self._last_ms)
        loop = asyncio.get_running_loop()
        if not self._records:
            loop.call_soon(self._commit)
        waiter = loop.create_future()
        self._waiters.append(waiter)
        self._records.append(record.SerializeToString())
        self._record_bytes += len(self._records[-1])
        if self._record_bytes >= _BATCH_BYTES:
            self._commit()
        return waiter

    def _commit(self) -> None:
        records, waiters = self._records, self._waiters
        if not records:
            return
        self._records, self._waiters, self._record_bytes = [], [], 0
        first = self._sequence + 1
        last_link = self._key.links(self._link, self._writer, first, records)[-1]
        batch = AuditBatch(
            writer=self._writer,
            first_sequence=first,
            records=records,
            previous_link=self._link,
            last_link=last_link,
        ).SerializeToString()
        try:
            self._file.execute("INSERT INTO batches (batch) VALUES (?)", (batch,))
        except sqlite3.Error as error:
            log.error("the outbox cannot be written", cause=str(error))
            for waiter in waiters:
                if not waiter.cancelled():
                    waiter.set_exception(Refusal(Cause.UNAVAILABLE, "the decision could not be recorded"))
            return
        self.size += len(batch)
        self._sequence, self._link = self._sequence + len(records), last_link
        for sequence, waiter in enumerate(waiters, first):
            if not waiter.cancelled():
                waiter.set_result(record_id(self._writer, sequence))

    async def ship(self, bus: Bus) -> None:
        """Publishes what is here now. A crash between publishing and deleting only sends it again."""
        async with self._shipping:
            remaining = self.size
            while remaining > 0:
                last_id, stored = self._oldest()
                batches = _merged(stored)
                await bus.publish(Topic.DECISIONS, [Message(one.writer, one.SerializeToString()) for one in batches])
                self._file.execute("DELETE FROM batches WHERE id <= ?", (last_id,))
                shipped = sum(map(len, stored))
                self.size -= shipped
                remaining -= shipped

    def _oldest(self) -> tuple[int, list[bytes]]:
        stored, size = [], 0
        cursor = self._file.execute("SELECT id, batch FROM batches ORDER BY id")
        while size < _SHIPMENT_BYTES and (row := cursor.fetchone()):
            last_id, batch = row
            stored.append(batch)
            size += len(batch)
        cursor.close()
        return last_id, stored

    def close(self) -> None:
        self._file.close()


def _merged(stored: Iterable[bytes]) -> list[AuditBatch]:
    batches: list[AuditBatch] = []
    size = 0
    for data in stored:
        batch = AuditBatch.FromString(data)
        size += len(data)
        if batches and batches[-1].last_link == batch.previous_link and size <= _BATCH_BYTES:
            batches[-1].records.extend(batch.records)
            batches[-1].last_link = batch.last_link
        else:
            batches.append(batch)
            size = len(data)
    return batches
