"""`kenward subjects`, `resources` and `keys`: the administration calls, made with KENWARD_ADMIN_KEY."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from ..common.errors import Cause, Refusal
from .options import DataDir, Json, group, show

if TYPE_CHECKING:
    from ..client import AsyncAdminClient

T = TypeVar("T")

subjects = group("Grant identities, and enrol or revoke subjects.")
resources = group("Label resources.")
keys = group("Make and revoke API keys.")


def call_admin(data_dir: Path | None, call: "Callable[[AsyncAdminClient], Awaitable[T]]", seconds: float = 5) -> T:
    import asyncio

    from ..client import KenwardError
    from ..common.settings import load_settings
    from .clients import admin_client

    async def run() -> T:
        async with admin_client(load_settings(data_dir), seconds) as admin:
            return await call(admin)

    try:
        return asyncio.run(run())
    except KenwardError as error:
        cause = Cause(error.cause) if error.cause in set(Cause) else Cause.UNAVAILABLE
        raise Refusal(cause, str(error)) from None


@subjects.command()
def grant(
    subject: str,
    identity: str,
    clearance: Annotated[str, typer.Option(help="Overrides the identity's default clearance.")] = "",
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Grant an identity, or change the clearance under it."""
    show(
        {"revision": call_admin(data_dir, lambda admin: admin.grant_identity(subject, identity, clearance))},
        as_json,
    )


@subjects.command()
def code(subject: str, data_dir: DataDir = None, as_json: Json = False) -> None:
    """Issue a one-time enrolment code, good for a day."""
    show({"code": call_admin(data_dir, lambda admin: admin.issue_enrolment_code(subject)).code}, as_json)


@subjects.command()
def approve(subject: str, code: str, data_dir: DataDir = None, as_json: Json = False) -> None:
    """Approve the subject's browser that shows this code."""
    show({"revision": call_admin(data_dir, lambda admin: admin.approve(subject, code))}, as_json)


@subjects.command("revoke")
def revoke_subject(subject: str, data_dir: DataDir = None, as_json: Json = False) -> None:
    """Deny a subject everything, and revoke its sessions and browsers."""
    show({"revision": call_admin(data_dir, lambda admin: admin.revoke_subject(subject))}, as_json)


@subjects.command()
def reinstate(subject: str, data_dir: DataDir = None, as_json: Json = False) -> None:
    """Let a revoked subject use its grants again."""
    show({"revision": call_admin(data_dir, lambda admin: admin.reinstate_subject(subject))}, as_json)


@resources.command()
def label(type: str, id: str, label: str, data_dir: DataDir = None, as_json: Json = False) -> None:
    """Set or change a resource's stored label."""
    from ..client import Resource

    show(
        {"revision": call_admin(data_dir, lambda admin: admin.set_labels([Resource(type, id, label)]))},
        as_json,
    )


@keys.command()
def create(
    app: str,
    scope: Annotated[
        list[str] | None,
        typer.Option(help="decide, sessions, labels or admin; repeat it. Default: the first two."),
    ] = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Make an API key for an app, and print it. It is shown only this once."""
    made = call_admin(data_dir, lambda admin: admin.create_api_key(app, scope or ["decide", "sessions"]))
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
