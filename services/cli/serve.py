"""`kenward serve`."""

from typing import Annotated, Literal

import typer

from .options import DataDir

Service = Literal["all", "collector", "detector", "policy", "trainer"]


def serve(
    service: Service,
    data_dir: DataDir = None,
    host: Annotated[str | None, typer.Option(help="The address to listen on; loopback by default.")] = None,
    port: Annotated[int | None, typer.Option(help="The collector's HTTP port; 8400 by default.")] = None,
) -> None:
    """Run every service in this process, or one of them on PostgreSQL and Kafka."""
    from ..common.settings import load_settings
    from .process import run_until_stopped
    from .serving import serving

    settings = load_settings(data_dir, host=host, port=port)
    run_until_stopped(settings, serving(service, settings))
