"""The copies of a record's fields that the audit log is searched by."""

import hashlib
from typing import Any

from ...v1.audit_pb2 import AuditRecord

# In place of an effect.
A_CHANGE = 0


def columns_of(data: bytes) -> dict[str, Any]:
    record = AuditRecord.FromString(data)
    effect, reason, resource = A_CHANGE, "", 0
    if record.HasField("decision"):
        asked = record.decision
        effect, reason, resource = asked.effect, asked.reasons[0], resource_key(asked.resource_type, asked.resource_id)
    return {
        "time_ms": record.time_ms,
        "pseudonym": record.pseudonym,
        "effect": effect,
        "reason": reason,
        "resource": resource,
    }


def resource_key(resource_type: str, resource_id: str) -> int:
    """An id may be long, or hold what a text column cannot."""
    named = f"{len(resource_type)} {resource_type}{resource_id}".encode()
    return int.from_bytes(hashlib.blake2b(named, digest_size=8).digest(), signed=True)
