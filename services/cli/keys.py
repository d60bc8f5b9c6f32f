"""`kenward keys`."""

from typing import Annotated

import typer

from .admin import call_admin
from .options import DataDir, Json, group, show

keys = group("Make and revoke API keys.")


@keys.command()
def create(
    name: Annotated[str, typer.Argument(help="The app, or the person who will log in to the console.")],
    scope: Annotated[
        list[str] | None,
        typer.Option(help="decide, sessions, labels, proxy, admin or audit; repeat it. Default: the first two."),
    ] = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Make an API key, and print it. It is shown only this once."""
    made = call_admin(data_dir, lambda admin: admin.create_api_key(name, scope or ["decide", "sessions"]))
    if as_json:
        show({"id": made.id, "key": made.key, "revision": made.revision}, as_json)
    else:
        print(made.key)


@keys.command("list")
def list_keys(data_dir: DataDir = None, as_json: Json = False) -> None:
    """List the API keys."""
    for key in call_admin(data_dir, lambda admin: admin.list_api_keys()):
        if as_json:
            show({"id": key.id, "app": key.app, "scopes": key.scopes}, as_json)
        else:
            show({key.id: f"{key.app} ({', '.join(key.scopes)})"}, as_json)


@keys.command("revoke")
def revoke_key(id: str, data_dir: DataDir = None, as_json: Json = False) -> None:
    """Revoke an API key."""
    show({"revision": call_admin(data_dir, lambda admin: admin.revoke_api_key(id))}, as_json)
