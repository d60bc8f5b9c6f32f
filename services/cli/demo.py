"""`kenward demo`."""

from pathlib import Path
from typing import Annotated

import typer


def demo(
    port: Annotated[int, typer.Option(envvar="KENWARD_PORT", min=0, max=65535)] = 8400,
    data_dir: Annotated[Path, typer.Option(envvar="KENWARD_DATA_DIR", help="Kept between runs.")] = Path(
        ".kenward-demo"
    ),
    collector: Annotated[
        list[str] | None, typer.Option(help="Run the site alone, in front of the collector at this URL.")
    ] = None,
) -> None:
    """Run everything embedded, with a sample document site."""
    from .demo_site import prepare, run_demo, run_site_alone
    from .process import run_until_stopped

    settings = prepare(data_dir, port)
    run_until_stopped(settings, run_site_alone(settings, collector) if collector else run_demo(settings))
