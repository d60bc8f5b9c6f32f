"""Removes whole weeks from the start of the audit log, and seals where each chain now begins."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection

from ...common.store import Database
from ...v1.audit_pb2 import AuditRecord
from ..tables import audit_chains, audit_records
from .chain import ChainKey
from .partitions import WEEK, drop_weeks_before


async def expire_audit(database: Database, key: ChainKey, older_than_ms: int) -> None:
    cutoff_ms = older_than_ms // WEEK * WEEK
    old = audit_records.c.time_ms < cutoff_ms
    if not await database.rows(sa.select(audit_records.c.writer).where(old).limit(1)):
        return
    async with database.write() as connection:
        chains = await connection.execute(sa.select(audit_chains).order_by(audit_chains.c.number).with_for_update())
        for chain in chains.all():
            if chain.expired_sequence < chain.last_sequence:
                await _move_start(connection, key, chain, cutoff_ms)
        await drop_weeks_before(database, connection, cutoff_ms)


async def _move_start(
    connection: AsyncConnection, key: ChainKey, chain: sa.Row[*tuple[Any, ...]], cutoff_ms: int
) -> None:
    """Only to a genuine record that is really that old. Otherwise retention could be made to seal a forged start."""
    newest = (
        sa.select(audit_records)
        .where(audit_records.c.writer == chain.writer, audit_records.c.time_ms < cutoff_ms)
        .order_by(audit_records.c.sequence.desc())
    )
    rows = (await connection.execute(newest.limit(2))).all()
    if not rows:
        return
    last, previous_link = rows[0], rows[1].link if len(rows) > 1 else chain.expired_link
    if (
        chain.start_seal == key.start_seal(chain.writer, chain.number, chain.expired_sequence, chain.expired_link)
        and last.link == key.link(previous_link, chain.writer, last.sequence, last.record)
        and AuditRecord.FromString(last.record).time_ms < cutoff_ms
    ):
        seal = key.start_seal(chain.writer, chain.number, last.sequence, last.link)
        start = sa.update(audit_chains).values(expired_sequence=last.sequence, expired_link=last.link, start_seal=seal)
        await connection.execute(start.where(audit_chains.c.writer == chain.writer))
