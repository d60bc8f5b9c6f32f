"""The options and the output that commands share."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated

import typer

DataDir = Annotated[
    Path | None,
    typer.Option(envvar="KENWARD_DATA_DIR", help="Where kenward.env and the data are; this directory by default."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Check every row, and change nothing.")]

# The deadline of a call that does much at once.
BULK_SECONDS = 120


def group(meaning: str) -> typer.Typer:
    return typer.Typer(no_args_is_help=True, help=meaning)


def show(result: Mapping[str, object], as_json: bool) -> None:
    """Anything but plain text is printed as JSON, so that a user's control characters cannot reach the terminal."""
    if as_json:
        print(json.dumps(result, default=str))
        return
    width = max(map(len, result))
    for name, value in result.items():
        plain = isinstance(value, str) and value.isprintable()
        print(f"{name:<{width}}  {value if plain else json.dumps(value, default=str)}".rstrip())


def show_each(results: Iterable[Mapping[str, object]], as_json: bool) -> None:
    for number, result in enumerate(results):
        if number and not as_json:
            print()
        show(result, as_json)
