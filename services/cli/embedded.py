"""Every service in one process, on SQLite and the in-process bus."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from starlette.types import ASGIApp

from ..collector.service import run_collector
from ..common.migrations import migrate
from ..common.rpc_server import RpcServer
from ..common.runtime import Runtime
from ..common.store import Database, open_database
from ..detector.service import run_detector
from ..policy.service import run_policy


@dataclass(frozen=True)
class Embedded:
    runtime: Runtime  # its settings have the addresses that were bound
    database: Database
    collector: ASGIApp
    ready: Callable[[], bool]


@asynccontextmanager
async def run_embedded(runtime: Runtime) -> AsyncIterator[Embedded]:
    settings = runtime.settings
    settings.reveal("secret")  # fails before any file is made in what may be the wrong directory
    policy_server = RpcServer(settings, settings.policy_port, runtime.metrics)
    detector_server = RpcServer(settings.model_copy(update={"host": "127.0.0.1"}), 0, runtime.metrics)
    bound = {"policy_address": policy_server.address, "detector_address": detector_server.address}
    runtime = replace(runtime, settings=settings.model_copy(update=bound))
    async with open_database(settings) as database:
        await migrate(database)
        async with (
            run_detector(runtime, database, detector_server),
            run_policy(runtime, database, policy_server) as ready,
            run_collector(runtime) as collector,
        ):
            yield Embedded(runtime, database, collector, ready)
