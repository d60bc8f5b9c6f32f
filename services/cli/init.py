"""`kenward init`."""

import os
import secrets
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from ..common.errors import BadInput
from .options import Json, show

_STARTER = ("policy.yaml", "policy.test.yaml")
_LOCAL_PROXY = (
    "# The proxy that mounts /kenward/. It must set X-Forwarded-For.\nKENWARD_TRUSTED_PROXIES=127.0.0.1,::1\n"
)


def init(
    directory: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path(),
    origin: Annotated[str, typer.Option(help="The origin of the app to protect.")] = "http://localhost:8000",
    as_json: Json = False,
) -> None:
    """Write a starter policy, its tests and fresh secrets. Nothing is overwritten."""
    from ..common.files import reading
    from ..common.settings import ENV_FILE, load_settings

    for name in (ENV_FILE, *_STARTER):
        if (directory / name).exists():
            raise BadInput(f"{directory / name} exists already; choose another directory")
    origins = load_settings(directory, origins=origin).origins
    with reading(directory):
        write_secrets(directory, f"KENWARD_ORIGINS={','.join(origins)}\n{_LOCAL_PROXY}")
        for name in _STARTER:
            (directory / name).write_bytes(files(__package__).joinpath("starter", name).read_bytes())
    written = zip(("secrets", "policy", "tests"), (ENV_FILE, *_STARTER), strict=True)
    show({role: str(directory / name) for role, name in written}, as_json)


def write_secrets(directory: Path, more: str = "") -> None:
    from ..common.settings import ENV_FILE, SECRETS

    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(directory / ENV_FILE, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    with os.fdopen(descriptor, "w") as file:
        file.write("# Keep this file out of version control, and back it up: the database needs its secret.\n")
        file.writelines(f"KENWARD_{name.upper()}={secrets.token_hex(32)}\n" for name in SECRETS)
        file.write(more)
