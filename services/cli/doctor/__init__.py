"""`kenward doctor`."""

from typing import Annotated

import typer

from .. import printable
from ..options import DataDir, Json, show
from ..serve import Service


def doctor(
    service: Annotated[Service, typer.Argument(help="Check only what this service needs.")] = "all",
    seconds: Annotated[float, typer.Option(min=0.1, help="How long to wait for connections.")] = 10,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Check settings, connections, topics and the clock, and say what to fix. Exits 1 if a check fails."""
    from ...common.logs import configure_logs
    from .examination import examine
    from .findings import Status

    configure_logs("critical")
    findings = examine(service, data_dir, seconds)
    width = max(len(finding.check) for finding in findings)
    for finding in findings:
        if as_json:
            show(finding._asdict(), as_json)
            continue
        print(f"{finding.status:<7}  {finding.check:<{width}}  {printable(finding.message)}")
        if finding.fix:
            print(f"{'':<7}  {'':<{width}}  fix: {printable(finding.fix)}")
    raise typer.Exit(any(finding.status is Status.FAILED for finding in findings))
