"""Reads one audit record back, for a person."""

import re
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from google.protobuf.json_format import MessageToDict

from ...common.store import Database
from ...v1.audit_pb2 import AuditRecord
from ..rule.terms import Effect, Trust
from ..tables import audit_records, subjects


async def find_record(database: Database, record_id: str) -> dict[str, Any] | None:
    parts = re.fullmatch(r"([0-9a-z]+)-([0-9]{1,18})", record_id.strip().lower())
    if parts is None:
        return None
    rows = await database.rows(
        sa.select(audit_records.c.record, subjects.c.id)
        .outerjoin(subjects, subjects.c.pseudonym == audit_records.c.pseudonym)
        .where(audit_records.c.writer == parts[1], audit_records.c.sequence == int(parts[2]))
    )
    if not rows:
        return None
    record = AuditRecord.FromString(rows[0].record)
    common = {
        "id": parts[0],
        "time": datetime.fromtimestamp(record.time_ms / 1000, UTC).isoformat(timespec="milliseconds"),
        "subject": rows[0].id,
        "pseudonym": record.pseudonym,
        "actor": record.actor,
        "revision": record.revision,
    }
    if record.HasField("change"):
        return common | MessageToDict(record.change, preserving_proto_field_name=True)
    decision = record.decision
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
