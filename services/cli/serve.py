"""`kenward serve`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from .options import DataDir

if TYPE_CHECKING:
    from ..common.settings import Settings


def serve(
    service: Literal["all"],
    data_dir: DataDir = None,
    host: Annotated[str | None, typer.Option(help="The address to listen on; loopback by default.")] = None,
    port: Annotated[int | None, typer.Option(help="The collector's HTTP port; 8400 by default.")] = None,
) -> None:
    """Run the services."""
    from ..common.settings import load_settings
    from .process import run_until_stopped

    settings = load_settings(data_dir, host=host, port=port)
    run_until_stopped(settings, _all(settings))


@asynccontextmanager
async def _all(settings: "Settings") -> AsyncIterator[None]:
    import structlog

    from ..common.bus import LocalBus
    from ..common.http_server import serving_http
    from ..common.ops import ops_app
    from ..common.runtime import Runtime
    from .embedded import run_embedded

    async with (
        run_embedded(Runtime(settings, LocalBus())) as kenward,
        serving_http(kenward.collector, settings.host, settings.port) as port,
        serving_http(ops_app(kenward.runtime.metrics, kenward.ready), settings.host, settings.ops_port) as ops_port,
    ):
        policy = kenward.runtime.settings.policy_address
        structlog.get_logger(__name__).info("ready", collector_port=port, policy_address=policy, ops_port=ops_port)
        yield
