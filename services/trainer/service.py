"""Puts one trainer together."""

from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from functools import partial

from ..common.bus import Topic
from ..common.callers import only_policy
from ..common.handlers import subscription
from ..common.jobs import repeating
from ..common.rpc_server import RpcServer
from ..common.runtime import Runtime
from ..common.store import Database
from ..common.subject_data import SERVICE, SubjectData
from ..learning.events import read_change
from ..v1 import model_pb2
from .api import ModelApi
from .examples import Examples, read_example
from .forgetting import forget_old
from .outcomes import Outcome
from .runs import Runs
from .tables import erasures
from .training import Training
from .versions import Versions

SCHEDULE_SECONDS = 60


@asynccontextmanager
async def run_trainer(runtime: Runtime, database: Database, server: RpcServer) -> AsyncIterator[Callable[[], bool]]:
    """Yields its readiness."""
    metrics, authenticate = runtime.metrics, only_policy(*runtime.settings.accepted("policy_key"))
    examples, runs = Examples(database), Runs(runtime, database)
    versions = Versions(runtime, database, runs)
    training = Training(runtime, database, examples, runs, versions)
    data = SubjectData(database, erasures, runtime.clock)
    services = {
        model_pb2.DESCRIPTOR.services_by_name["ModelService"]: ModelApi(training, runs, versions),
        SERVICE: data,
    }
    # From zero, so that an alert on an increase sees the first failure.
    for outcome in set(Outcome) - {Outcome.RUNNING}:
        metrics.training_runs.labels(outcome)
    async with (
        database.watching(metrics) as ready,
        runtime.bus.consuming(
            subscription(runtime, Topic.EXAMPLES, "trainer", read_example, data.guarding(examples.keep)),
            subscription(runtime, Topic.CHANGES, "trainer", read_change, data.guarding(examples.handle_changes)),
        ),
        repeating("announce_model", 3600, versions.announce, metrics, versions.changed),
        repeating("sweep_erasures", 60, data.sweep, metrics),
        repeating("forget_old", 600, partial(forget_old, runtime, database), metrics),
        aclosing(training),
        repeating("schedule_training", SCHEDULE_SECONDS, training.start_if_due, metrics),
        server.serving(services, authenticate, ready),
    ):
        yield ready
