"""`kenward resources`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .admin import call_admin
from .options import BULK_SECONDS, DataDir, DryRun, Json, group, show

if TYPE_CHECKING:
    from ..client import AsyncAdminClient

app = group("Label resources.")


@app.command()
def label(type: str, id: str, label: str, data_dir: DataDir = None, as_json: Json = False) -> None:
    """Set or change a resource's stored label."""
    from ..client import Resource

    show(
        {"revision": call_admin(data_dir, lambda admin: admin.set_labels([Resource(type, id, label)]))},
        as_json,
    )


@app.command("show")
def show_label(type: str, id: str, data_dir: DataDir = None, as_json: Json = False) -> None:
    """Print a resource's stored label."""
    show({"label": call_admin(data_dir, lambda admin: admin.get_label(type, id))}, as_json)


@app.command()
def unlabel(type: str, id: str, data_dir: DataDir = None, as_json: Json = False) -> None:
    """Remove a stored label, which closes the resource to everyone."""
    show({"revision": call_admin(data_dir, lambda admin: admin.remove_label(type, id))}, as_json)


@app.command("import")
def import_labels(
    path: Annotated[Path, typer.Argument(metavar="FILE.csv")],
    dry_run: DryRun = False,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Set labels from the columns type, id and label. None, unless all are valid."""
    from .importing import import_resources

    show(call_admin(data_dir, lambda admin: import_resources(admin, path, dry_run), BULK_SECONDS), as_json)


@app.command()
def export(data_dir: DataDir = None) -> None:
    """Print every stored label, as CSV that `import` reads."""
    from .tables import write_table

    async def every(admin: "AsyncAdminClient") -> list[tuple[str, str, str]]:
        return [(one.type, one.id, one.label) async for one in admin.list_labels()]

    write_table(("type", "id", "label"), call_admin(data_dir, every))
