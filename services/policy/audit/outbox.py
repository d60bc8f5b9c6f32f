"""A decision's audit record is written to a local file before the decision leaves, and shipped later."""

import asyncio
import secrets
import sqlite3
from collections.abc import Iterable
from pathlib import Path

import structlog

from ...common.bus import Bus, Message, Topic
from ...common.errors import BadInput, Cause, Refusal
from ...v1.audit_pb2 import AuditBatch
from .chain import FIRST_LINK, ChainKey, record_id

log = structlog.get_logger(__name__)

_BATCH_BYTES = 256 * 1024  # twice this still fits one Kafka message
_QUIET_TURNS, _ENOUGH_RECORDS = 4, 16
_SHIPMENT_BYTES = 4 * 1024 * 1024


class Commit:
    """The records that are stored together."""

    def __init__(self) -> None:
        self.records: list[bytes] = []
        self.size = 0
        self._stored: bool | None = None
        self._waiters: list[asyncio.Future[None]] = []

    async def wait(self) -> None:
        """Each caller has a future of its own, so that one who hangs up cancels no other."""
        if self._stored is None:
            self._waiters.append(waiter := asyncio.get_running_loop().create_future())
            await waiter
        if not self._stored:
            raise Refusal(Cause.UNAVAILABLE, "the decision could not be recorded")

    def end(self, stored: bool) -> None:
        self._stored = stored
        for waiter in self._waiters:
            if not waiter.cancelled():
                waiter.set_result(None)


class Outbox:
    """Records that come close together share one commit.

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
        self._next = Commit()
        self._shipping = asyncio.Lock()

    def has_room(self) -> bool:
        return self.size < self._limit

    def time_for(self, now_ms: int) -> int:
        """Of the next record. It never runs backwards within a chain, so retention always removes a prefix."""
        if now_ms > self._last_ms:
            self._last_ms = now_ms
        return self._last_ms

    def record(self, record: bytes) -> tuple[str, Commit]:
        """The id is the record's only if its commit succeeds."""
        if not self.has_room():
            raise Refusal(Cause.OUTBOX_FULL, "the audit outbox is full, so no decision can be recorded")
        commit = self._next
        if not commit.records:
            asyncio.get_running_loop().call_soon(self._linger, commit, 0, 0)
        commit.records.append(record)
        commit.size += len(record)
        own_id = record_id(self._writer, self._sequence + len(commit.records))
        if commit.size >= _BATCH_BYTES:
            self._commit()
        return own_id, commit

    def _linger(self, commit: Commit, count: int, quiet_turns: int) -> None:
        """gRPC starts one call every few turns of the loop, so under load a short wait saves a commit for each."""
        if commit is not self._next:
            return
        quiet_turns = quiet_turns + 1 if len(commit.records) == count else 0
        if quiet_turns == _QUIET_TURNS or len(commit.records) >= _ENOUGH_RECORDS:
            self._commit()
        else:
            asyncio.get_running_loop().call_soon(self._linger, commit, len(commit.records), quiet_turns)

    def _commit(self) -> None:
        commit, self._next = self._next, Commit()
        if not (records := commit.records):
            return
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
            commit.end(stored=False)
            return
        self.size += len(batch)
        self._sequence, self._link = self._sequence + len(records), last_link
        commit.end(stored=True)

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
