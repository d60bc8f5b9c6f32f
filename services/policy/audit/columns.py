"""The copies of a record's fields that the audit log is searched by."""

from typing import Any

from ...common.accesses import resource_key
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
