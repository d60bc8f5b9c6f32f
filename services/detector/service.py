"""Puts one detector together."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from ..common.bus import Topic
from ..common.callers import Caller, Scope, configured_caller, key_hash
from ..common.handlers import subscription
from ..common.jobs import repeating
from ..common.observations import ObservationReader
from ..common.rpc_client import connect
from ..common.rpc_server import RpcServer
from ..common.runtime import Runtime
from ..common.store import Database
from ..learning.events import checked_capture, read_change
from ..v1 import detector_pb2
from .identify import DetectorApi
from .observing import Observer
from .references import References

_POLICY_SECONDS = 5


@asynccontextmanager
async def run_detector(runtime: Runtime, database: Database, server: RpcServer) -> AsyncIterator[Callable[[], bool]]:
    """Yields its readiness."""
    settings = runtime.settings
    callers = {key_hash(settings.reveal("policy_key")): configured_caller(Scope.POLICY)}

    async def authenticate(key: str) -> Caller | None:
        return callers.get(key_hash(key))

    # Compiles the user agent patterns now, not within the first call's deadline.
    checked_capture(b'{"userAgent": "Mozilla/5.0", "components": {}}')
    references = References(database)
    services = {detector_pb2.DESCRIPTOR.services_by_name["DetectorService"]: DetectorApi(references)}
    async with connect(
        settings, "policy", settings.policy_address, settings.reveal("detector_key"), _POLICY_SECONDS
    ) as policy:
        observer = Observer(runtime, database, references, ObservationReader(policy, settings.required_origins()))
        async with (
            database.watching(runtime.metrics) as ready,
            runtime.bus.consuming(
                subscription(runtime, Topic.OBSERVATIONS, "detector", observer.read, observer.handle),
                subscription(runtime, Topic.CHANGES, "detector", read_change, observer.handle_changes),
            ),
            repeating("forget_observations", 60, observer.forget_old, runtime.metrics),
            server.serving(services, authenticate, ready),
        ):
            yield ready
