"""The policy service's tables. common/migrations creates them."""

from functools import partial

import sqlalchemy as sa

from ..common.tables import Bytes, Flag, Json, Number, Text, table

metadata = sa.MetaData()
_table = partial(table, metadata)

# One row. A writer locks it, which puts revisions in commit order.
head = _table("head", "id", id=Number, revision=Number, change_id=Text, parent_id=Text, secret_check=Text)
# What replicas follow.
change_log = _table(
    "change_log", "revision", revision=Number, change_id=Text, parent_id=Text, time_ms=Number, entries=Bytes
)
# Messages for the topic `changes`, committed with their write and deleted once published.
announcements = _table("announcements", "revision position", revision=Number, position=Number, key=Text, value=Bytes)

# Held in memory by every replica; state/records.py says what the columns mean.
policies = _table("policies", "revision", revision=Number, text=Text, from_file=Flag, time_ms=Number)
subjects = _table("subjects", "id", id=Text, pseudonym=Text, salt=Text, grants=Json, revoked=Flag)
sa.Index("subjects_by_pseudonym", subjects.c.pseudonym)
labels = _table("labels", "type id", type=Text, id=Text, label=Text)
browsers = _table(
    "browsers",
    "subject id",
    subject=Text,
    id=Text,
    name=Text,
    seen_ms=Number,
    revoked=Flag,
    step_up=Text,
    step_up_revision=Number,
    step_up_ms=Number,
    fingerprint=Text,
    verdict=Text,
)
sessions = _table(
    "sessions",
    "id",
    id=Text,
    subject=Text,
    app=Text,
    login_id=Text,
    identity=Text,
    label=Text,
    browser_id=Text,
    browser_name=Text,
    open_ms=Number,
    active_ms=Number,
    fingerprint=Text,
    judged=Flag,
    resembles=Text,
    model_version=Text,
)
erasures = _table("erasures", "pseudonym", pseudonym=Text, time_ms=Number)
api_keys = _table("api_keys", "id", id=Text, hash=Text, app=Text, scopes=Json, create_ms=Number)
token_keys = _table("token_keys", "id", id=Number, salt=Text, create_ms=Number, revoked=Flag)

# Read from the database alone, since each may be used once among all replicas.
spent = _table("spent", "id", id=Text, expire_ms=Number)
sa.Index("spent_by_expiry", spent.c.expire_ms)
codes = _table("codes", "hash", hash=Text, subject=Text, session_id=Text, capture=Bytes, expire_ms=Number)
sa.Index("codes_by_subject", codes.c.subject)

audit_records = _table(
    "audit_records",
    "writer sequence time_ms",
    writer=Text,
    sequence=Number,
    time_ms=Number,
    pseudonym=Text,
    effect=Number,
    reason=Text,
    resource=Number,
    record=Bytes,
    link=Bytes,
)
sa.Index("audit_records_by_time", audit_records.c.time_ms)
sa.Index("audit_records_by_subject", audit_records.c.pseudonym, audit_records.c.time_ms)
sa.Index("audit_records_by_resource", audit_records.c.resource, audit_records.c.time_ms)
# Most records are plain ALLOWs, which the index by time finds well enough.
UNUSUAL = {"effect": sa.text("effect <> 1"), "reason": sa.text("reason <> 'cleared'")}
for column, unusual in UNUSUAL.items():
    by_time = audit_records.c[column], audit_records.c.time_ms
    sa.Index(f"audit_records_by_{column}", *by_time, postgresql_where=unusual, sqlite_where=unusual)
audit_chains = _table(
    "audit_chains",
    "writer",
    writer=Text,
    number=Number,
    expired_sequence=Number,
    expired_link=Bytes,
    start_seal=Bytes,
    last_sequence=Number,
    last_link=Bytes,
    last_ms=Number,
    end_seal=Bytes,
)
sa.Index("audit_chains_by_number", audit_chains.c.number, unique=True)

# `key` is the message's, which is its subject's pseudonym if it has one.
dead_letters = _table("dead_letters", "id", id=Text, key=Text, time_ms=Number, letter=Bytes)
