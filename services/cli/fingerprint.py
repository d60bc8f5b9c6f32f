"""`kenward fingerprint`: offline commands over captures, with the detector's own code."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..common.errors import BadInput

if TYPE_CHECKING:
    from ..learning.captures import Fingerprint
    from ..learning.matcher import Comparison

app = typer.Typer(no_args_is_help=True, help="Examine browser fingerprints, with no server.")


@app.command()
def compare(
    older: Annotated[Path, typer.Argument(metavar="A.json", help="The older capture.", readable=False)],
    newer: Annotated[Path, typer.Argument(metavar="B.json", help="The newer capture.", readable=False)],
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Say whether two captures come from one browser, and why."""
    from ..learning import matcher

    comparison = matcher.compare(_read(older), _read(newer))
    if as_json:
        _print_json(comparison)
    else:
        _print_table(comparison)


def _read(path: Path) -> "Fingerprint":
    from ..learning.captures import MAX_CAPTURE_BYTES, CaptureError, read_capture

    try:
        with path.open("rb") as file:
            return read_capture(file.read(MAX_CAPTURE_BYTES + 1))
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    except CaptureError as error:
        raise BadInput(f"{path}: {error}") from None


def _print_json(comparison: "Comparison") -> None:
    import orjson

    from ..learning.matcher import MODEL_VERSION, Likeness

    result = {
        "same_browser": comparison.likeness is Likeness.MATCH,
        "likeness": comparison.likeness.name.lower(),
        "score": comparison.score,
        "summary": comparison.summary,
        "evidence": comparison.evidence,
        "model_version": MODEL_VERSION,
    }
    typer.echo(orjson.dumps(result).decode())


def _print_table(comparison: "Comparison") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    table = Table("attribute", "level", Column("bits", justify="right"), box=box.SIMPLE_HEAD)
    for row in comparison.evidence:
        style = "green" if row.bits > 0 else "red" if row.bits < 0 else "dim"
        table.add_row(row.attribute, row.level, f"{row.bits:+.2f}" if row.bits else "0.00", style=style)
    table.add_row("score", "", f"{comparison.score:+.2f}", style="bold")
    console = Console(markup=False, highlight=False)
    console.print(f"{comparison.likeness.name.capitalize()}. {comparison.summary}", soft_wrap=True)
    console.print(table)
