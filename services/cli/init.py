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
    services: Annotated[
        bool, typer.Option("--services", help="Also write each service's own secrets, for Kubernetes or compose.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Write a starter policy, its tests and fresh secrets. Nothing is overwritten."""
    from ..common.files import reading
    from ..common.settings import ENV_FILE, load_settings
    from .service_files import service_files

    settings, made = load_settings(directory, origins=origin), _fresh_secrets()
    shares = service_files(settings, made) if services else {}
    for name in (ENV_FILE, *_STARTER, *shares):
        if (directory / name).exists():
            raise BadInput(f"{directory / name} exists already; choose another directory")
    with reading(directory):
        write_secrets(directory, f"KENWARD_ORIGINS={','.join(settings.origins)}\n{_LOCAL_PROXY}", made)
        for name, text in shares.items():
            _write_private(directory / name, text)
        for name in _STARTER:
            (directory / name).write_bytes(files(__package__).joinpath("starter", name).read_bytes())
    written = zip(("secrets", "policy", "tests"), (ENV_FILE, *_STARTER), strict=True)
    more = {"services": str(directory / "*.env")} if services else {}
    show({role: str(directory / name) for role, name in written} | more, as_json)


def write_secrets(directory: Path, more: str = "", made: dict[str, str] | None = None) -> None:
    from ..common.settings import ENV_FILE

    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    warning = "# Keep this file out of version control, and back it up: the database needs its secret.\n"
    lines = "".join(f"KENWARD_{name.upper()}={value}\n" for name, value in (made or _fresh_secrets()).items())
    _write_private(directory / ENV_FILE, warning + lines + more)


def _fresh_secrets() -> dict[str, str]:
    from ..common.settings import SECRETS

    return {name: secrets.token_hex(32) for name in SECRETS}


def _write_private(path: Path, text: str) -> None:
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(text)
