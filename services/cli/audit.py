"""`kenward audit`. It reads the database itself, so it works while the services are down."""

from pathlib import Path
from typing import Annotated

import typer

from ..common.errors import BadInput
from . import printable
from .database import with_database
from .options import DataDir, Json, group, show

app = group("Read and verify the audit log.")


@app.command("show")
def show_record(
    decision_id: Annotated[str, typer.Argument(metavar="DECISION_ID")],
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Show one decision's record: the request, the effect and why. A change's id is `changes-N`."""
    from ..common.settings import Settings
    from ..common.store import Database
    from ..policy.audit.lookup import AuditReader, Entry
    from ..policy.root_secret import stored_secret

    async def run(database: Database, settings: Settings) -> Entry | None:
        return await AuditReader(database, await stored_secret(database, settings)).find(decision_id)

    record = with_database(data_dir, run)
    if record is None:
        raise BadInput(f'the audit log has no record "{decision_id}"; a new one may still be in its replica\'s outbox')
    show(record.as_json(), as_json)


@app.command()
def verify(
    since: Annotated[Path | None, typer.Option(help="An earlier run's --json output, kept elsewhere.")] = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Find records that were changed, removed or reordered. Exits 1 if there are any."""
    from pydantic import TypeAdapter, ValidationError

    from ..common.files import read_text
    from ..common.settings import Settings
    from ..common.store import Database
    from ..policy.audit.chain import ChainKey
    from ..policy.audit.verify import Report, verify
    from ..policy.root_secret import stored_secret

    try:
        earlier = TypeAdapter(Report).validate_json(read_text(since, 100_000_000)).ends if since else {}
    except ValidationError:
        earlier = {}
    if since and not earlier:
        raise BadInput(f"{since}: not the output of `kenward audit verify --json`")

    async def run(database: Database, settings: Settings) -> Report:
        return await verify(database, ChainKey(await stored_secret(database, settings)), earlier)

    report = with_database(data_dir, run)
    if as_json:
        show(vars(report), as_json)
    else:
        verdict = "tampered with" if report.problems else "intact"
        print(
            *map(printable, report.problems),
            f"{report.records:,} records in {len(report.ends)} chains: {verdict}",
            sep="\n",
        )
    raise typer.Exit(1 if report.problems else 0)
