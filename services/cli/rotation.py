"""`kenward rotate-token-key`."""

from typing import Annotated

import typer

from .admin import call_admin
from .options import DataDir, Json, show


def rotate_token_key(
    revoke_earlier: Annotated[
        bool, typer.Option("--revoke-earlier", help="After a leak: refuse every token that earlier keys signed.")
    ] = False,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Sign tokens with a new key from now on. Kenward does this daily by itself."""
    show(
        {"revision": call_admin(data_dir, lambda admin: admin.rotate_token_key(revoke_earlier=revoke_earlier))}, as_json
    )
