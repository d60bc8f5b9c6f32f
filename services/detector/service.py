"""Puts one detector together."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from ..common.bus import Topic
from ..common.callers import only_policy
from ..common.handlers import subscription
from ..common.jobs import repeating
from ..common.observations import ObservationReader
from ..common.rpc_client import connect
from ..common.rpc_server import RpcServer
from ..common.runtime import Runtime
from ..common.store import Database
from ..learning.events import read_change
from ..v1 import detector_pb2
from .comparisons import Comparer
from .identify import DetectorApi
from .observing import Observer
from .references import References
from .swapping import serving_model

_POLICY_SECONDS = 5


@asynccontextmanager
async def run_detector(runtime: Runtime, database: Database, server: RpcServer) -> AsyncIterator[Callable[[], bool]]:
    """Yields its readiness."""
    settings = runtime.settings
    authenticate, origins = only_policy(settings.reveal("policy_key")), settings.required_origins()
    async with (
        connect(
            settings, "policy", settings.policy_address, settings.reveal("detector_key"), _POLICY_SECONDS
        ) as policy,
        serving_model(runtime, database) as batcher,
    ):
        references, comparer = References(database), Comparer(batcher, runtime.metrics)
        services = {detector_pb2.DESCRIPTOR.services_by_name["DetectorService"]: DetectorApi(references, comparer)}
        observer = Observer(runtime, database, references, comparer, ObservationReader(policy, origins))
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
