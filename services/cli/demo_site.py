"""Sets up the sample site's data, and serves the site beside the collector."""

import secrets
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import httpx
from dotenv import dotenv_values, set_key
from starlette.routing import Mount, Route, Router
from starlette.types import ASGIApp

from .. import demo
from ..client import AsyncClient
from ..common.bus import LocalBus
from ..common.errors import BadInput
from ..common.files import reading
from ..common.http_server import claim_port, serving_http
from ..common.ops import readyz
from ..common.proofs import MOUNT
from ..common.runtime import Runtime
from ..common.settings import ENV_FILE, Settings, load_settings
from .clients import admin_client, connect_client
from .init import write_secrets
from .relay import CollectorRelay

# The demo's passwords are on its login page, so it never listens beyond this machine.
_HOST = "127.0.0.1"


def prepare(directory: Path, port: int) -> Settings:
    port = claim_port(_HOST, port)
    with reading(directory):
        if not (directory / ENV_FILE).exists():
            write_secrets(directory, f"KENWARD_DEMO_SECRET={secrets.token_hex(32)}\n")
        if "KENWARD_DEMO_SECRET" not in dotenv_values(directory / ENV_FILE):
            raise BadInput(f"{directory} holds a real deployment; give the demo a directory of its own")
        if not (directory / "policy.yaml").exists():
            (directory / "policy.yaml").write_bytes(demo.POLICY.read_bytes())
    origins = (f"http://localhost:{port}", f"http://{_HOST}:{port}", *load_settings(directory).origins)
    return load_settings(
        directory, host=_HOST, port=port, policy_port=0, policy_http_port=0, console_port=0, origins=origins
    )


@asynccontextmanager
async def run_demo(settings: Settings) -> AsyncIterator[None]:
    from .embedded import run_embedded

    async with run_embedded(Runtime(settings, LocalBus())) as kenward:
        set_key(settings.data_dir / ENV_FILE, "KENWARD_POLICY_ADDRESS", kenward.policy_address, quote_mode="never")
        running = kenward.runtime.settings.model_copy(update={"console_port": kenward.console_port})
        async with serving_site(running, kenward.collector, kenward.ready):
            yield


@asynccontextmanager
async def run_site_alone(settings: Settings, collector_urls: Sequence[str]) -> AsyncIterator[None]:
    async with (
        httpx.AsyncHTTPTransport() as transport,
        serving_site(settings, CollectorRelay(transport, collector_urls), lambda: True),
    ):
        yield


@asynccontextmanager
async def serving_site(settings: Settings, collector: ASGIApp, ready: Callable[[], bool]) -> AsyncIterator[None]:
    env_file = settings.data_dir / ENV_FILE
    stored = dotenv_values(env_file)
    secret, key = stored["KENWARD_DEMO_SECRET"] or "", stored.get("KENWARD_DEMO_KEY")
    async with admin_client(settings) as admin:
        known = {one.id for one in await admin.list_api_keys()}
        if not key or key.split("_")[1] not in known:
            await demo.seed(admin)
            key = (await admin.create_api_key("demo", ["decide", "sessions", "labels"])).key
            set_key(env_file, "KENWARD_DEMO_KEY", key, quote_mode="never")
        console_key = stored.get("KENWARD_DEMO_CONSOLE_KEY")
        if not console_key or console_key.split("_")[1] not in known:
            console_key = (await admin.create_api_key("operator", ["admin"])).key
            set_key(env_file, "KENWARD_DEMO_CONSOLE_KEY", console_key, quote_mode="never")
        codes = {
            account.name: (await admin.issue_enrolment_code(account.name)).code
            for account in demo.ACCOUNTS
            if not (await admin.get_subject(account.name)).revoked
        }
    width = max(len(name) for name in (*codes, "second factor"))
    lines = [f"  {name:<{width}}  {code}" for name, code in codes.items()]
    console = f"http://{_HOST}:{settings.console_port}" if settings.console_port else "on policy's console port"
    print(
        f"Kenward demo: http://localhost:{settings.port}  (data in {settings.data_dir})\n",
        "One-time enrolment codes:",
        *lines,
        "\nOr log in with the simulated",
        f"  second factor  {demo.second_factor(secret)}\n",
        f"Console: {console}",
        f"  key  {console_key}\n",
        sep="\n",
        flush=True,
    )
    async with connect_client(AsyncClient, settings, key) as client:
        routes = [
            readyz(ready),
            Route(MOUNT + "/{name:path}", collector),
            Mount("", demo.create_app(client, secret=secret)),
        ]
        async with serving_http(Router(routes), _HOST, settings.port):
            yield
