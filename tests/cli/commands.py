"""Runs commands against a data directory."""

import asyncio
import json

from typer.testing import CliRunner

from kenward.cli.app import app
from kenward.common.settings import ENV_FILE, SECRETS
from tests.embedded import ORIGIN


def write_settings(directory, kenward):
    """The kenward.env that an operator of this Kenward would have."""
    settings = {name: kenward.settings.reveal(name) for name in SECRETS}
    settings |= {"origins": ORIGIN, "trusted_proxies": "127.0.0.1", "policy_address": kenward.address}
    directory.mkdir(exist_ok=True)
    (directory / ENV_FILE).touch(0o600)
    (directory / ENV_FILE).write_text("".join(f"KENWARD_{name.upper()}={value}\n" for name, value in settings.items()))


async def command(directory, *arguments, **settings):
    """The exit status and the lines of JSON. In a thread, since a command has an event loop of its own."""
    given = [*map(str, arguments), "--json", f"--data-dir={directory}"]
    environment = {f"KENWARD_{name.upper()}": str(value) for name, value in settings.items()}
    result = await asyncio.to_thread(CliRunner().invoke, app, given, env=environment, catch_exceptions=False)
    return result.exit_code, [json.loads(line) for line in result.stdout.splitlines()]
