"""The copies of a record's fields that the audit log is searched by."""

from ...common.accesses import resource_key
from ...v1.audit_pb2 import AuditRecord

# In place of an effect.
A_CHANGE = 0


NAMES = "time_ms", "pseudonym", "effect", "reason", "resource"


def columns_of(data: bytes) -> tuple[int, str, int, str, int]:
    record = AuditRecord.FromString(data)
    asked = record.decision
    if effect := asked.effect:
        resource = resource_key(asked.resource_type, asked.resource_id)
        return record.time_ms, record.pseudonym, effect, asked.reasons[0], resource
    return record.time_ms, record.pseudonym, A_CHANGE, "", 0
