"""`kenward audit`. It reads the database itself, so it works while the services are down."""

from typing import Annotated

import typer

from ..common.errors import BadInput
from .database import with_database
from .options import DataDir, Json, group, show

app = group("Read the audit log.")


@app.command("show")
def show_record(
    decision_id: Annotated[str, typer.Argument(metavar="DECISION_ID")],
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Show one decision's record: the request, the effect and why. A change's id is `changes-N`."""
    from ..policy.audit.lookup import find_record

    record = with_database(data_dir, lambda database, settings: find_record(database, decision_id))
    if record is None:
        raise BadInput(f'the audit log has no record "{decision_id}"; a new one may still be in its replica\'s outbox')
    show(record, as_json)
