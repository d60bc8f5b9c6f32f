"""The first schema."""

import sqlalchemy as sa
from alembic import op

# Alembic loads this file by its path, where a relative import cannot work.
from kenward.common.tables import Bytes, Flag, Json, Number, Text, table

revision = "1"
down_revision = None


def upgrade() -> None:
    schema = sa.MetaData()
    table(schema, "head", "id", id=Number, revision=Number, change_id=Text, parent_id=Text, secret_check=Text)
    table(
        schema,
        "change_log",
        "revision",
        revision=Number,
        change_id=Text,
        parent_id=Text,
        time_ms=Number,
        entries=Bytes,
    )
    table(schema, "announcements", "revision position", revision=Number, position=Number, key=Text, value=Bytes)
    table(schema, "policies", "revision", revision=Number, text=Text, from_file=Flag, time_ms=Number)
    table(schema, "subjects", "id", id=Text, pseudonym=Text, salt=Text, grants=Json, revoked=Flag)
    table(schema, "labels", "type id", type=Text, id=Text, label=Text)
    table(
        schema,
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
    table(
        schema,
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
    table(schema, "api_keys", "id", id=Text, hash=Text, app=Text, scopes=Json, create_ms=Number)
    table(schema, "token_keys", "id", id=Number, salt=Text, create_ms=Number, revoked=Flag)
    table(schema, "spent", "id", id=Text, expire_ms=Number)
    table(schema, "codes", "hash", hash=Text, subject=Text, session_id=Text, capture=Bytes, expire_ms=Number)
    table(
        schema,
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
    table(
        schema,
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
    table(schema, "dead_letters", "id", id=Text, key=Text, time_ms=Number, letter=Bytes)
    for name in ("erasures", "detector_erasures", "trainer_erasures"):
        table(schema, name, "pseudonym", pseudonym=Text, time_ms=Number)
    table(
        schema,
        "fingerprints",
        "pseudonym browser_id revision step_up_revision",
        pseudonym=Text,
        browser_id=Text,
        revision=Number,
        step_up_revision=Number,
        time_ms=Number,
        machine=Number,
        capture=Bytes,
    )
    buckets = [f"bucket_{number}" for number in range(7)]
    table(
        schema,
        "links",
        "id",
        id=Text,
        seen_ms=Number,
        shown_by=Text,
        fingerprint=Bytes,
        **dict.fromkeys(buckets, Number),
    )
    table(schema, "linked_keys", "browser_id", browser_id=Text, link_id=Text, seen_ms=Number, digest=Number)
    table(schema, "attempts", "browser_id pseudonym", browser_id=Text, pseudonym=Text, link_id=Text, time_ms=Number)
    table(
        schema,
        "observations",
        "id",
        id=Text,
        pseudonym=Text,
        browser_id=Text,
        link_id=Text,
        session_id=Text,
        step_up_revision=Number,
        received_ms=Number,
        capture=Bytes,
        waiting=Flag,
    )
    table(
        schema,
        "examples",
        "pseudonym browser_id revision",
        pseudonym=Text,
        browser_id=Text,
        revision=Number,
        time_ms=Number,
        capture=Bytes,
    )
    table(
        schema,
        "training_runs",
        "id",
        id=Number,
        start_ms=Number,
        lease_ms=Number,
        outcome=Text,
        message=Text,
        percent=Number,
        model=Number,
    )
    table(
        schema,
        "models",
        "number",
        number=Number,
        parent=Number,
        create_ms=Number,
        checksum=Text,
        summary=Json,
        file=Bytes,
    )
    table(schema, "profiles", "pseudonym name", pseudonym=Text, name=Text, stamp=Number, time_ms=Number, state=Bytes)
    table(
        schema,
        "watches",
        "pseudonym browser",
        pseudonym=Text,
        browser=Text,
        step_up_ms=Number,
        time_ms=Number,
        alarm_ms=Number,
        alarm=Text,
        verdict=Bytes,
        state=Bytes,
    )
    table(schema, "windows_seen", "id", id=Text, pseudonym=Text, received_ms=Number)
    table(schema, "decisions_seen", "writer", writer=Text, sequence=Number, time_ms=Number)
    table(schema, "example_profiles", "pseudonym input", pseudonym=Text, input=Text, time_ms=Number, profile=Bytes)
    table(schema, "serving_model", "id", id=Number, number=Number)
    schema.tables["audit_records"].dialect_kwargs["postgresql_partition_by"] = "RANGE (time_ms)"
    schema.create_all(op.get_bind(), checkfirst=False)
    op.create_index("audit_records_by_time", "audit_records", ["time_ms"])
    op.create_index("audit_records_by_subject", "audit_records", ["pseudonym", "time_ms"])
    op.create_index("audit_records_by_resource", "audit_records", ["resource", "time_ms"])
    for column, unusual in {"effect": sa.text("effect <> 1"), "reason": sa.text("reason <> 'cleared'")}.items():
        name = f"audit_records_by_{column}"
        op.create_index(name, "audit_records", [column, "time_ms"], postgresql_where=unusual, sqlite_where=unusual)
    op.create_index("subjects_by_pseudonym", "subjects", ["pseudonym"])
    op.create_index("spent_by_expiry", "spent", ["expire_ms"])
    op.create_index("codes_by_subject", "codes", ["subject"])
    op.create_index("audit_chains_by_number", "audit_chains", ["number"], unique=True)
    op.create_index("observations_by_subject", "observations", ["pseudonym", "waiting"])
    op.create_index("observations_by_time", "observations", ["received_ms"])
    op.create_index("fingerprints_by_machine", "fingerprints", ["machine", "pseudonym"])
    for column in ("seen_ms", *buckets):
        op.create_index(f"links_by_{column}", "links", [column])
    op.create_index("fingerprints_by_browser", "fingerprints", ["browser_id"])
    op.create_index("linked_keys_by_link", "linked_keys", ["link_id"])
    op.create_index("linked_keys_by_time", "linked_keys", ["seen_ms"])
    op.create_index("attempts_by_link", "attempts", ["link_id", "time_ms"])
    op.create_index("attempts_by_subject", "attempts", ["pseudonym"])
    op.create_index("profiles_by_time", "profiles", ["name", "time_ms"])
    op.create_index("windows_seen_by_subject", "windows_seen", ["pseudonym", "received_ms"])
    op.create_index("windows_seen_by_time", "windows_seen", ["received_ms"])
    op.create_index("attempts_by_time", "attempts", ["time_ms"])
    op.bulk_insert(schema.tables["serving_model"], [{"id": 1, "number": 0}])
    op.bulk_insert(
        schema.tables["head"],
        [{"id": 1, "revision": 0, "change_id": "", "parent_id": "", "secret_check": ""}],
    )
