"""Training, swapping and rolling back on the real stack."""

import asyncio
from contextlib import aclosing
from pathlib import Path
from signal import SIGKILL

import pytest

from kenward.common.kafka.bus import KafkaBus
from kenward.common.metrics import Metrics
from scripts.stack.services import REPLICAS
from tests.embedded import eventually, refusal
from tests.models import ended, give_examples, versions_of
from tests.population import captures, poison
from tests.system.distributed.cluster import revive, stack_of
from tests.system.distributed.load import Load

pytestmark = pytest.mark.timeout(600)


@pytest.fixture(scope="module")
def stack(backing):
    with stack_of(backing, REPLICAS | {"trainer": 2}) as stack:
        yield stack


async def add_examples(cluster, given):
    async def count():
        return (await cluster.rows("SELECT count(*) FROM examples WHERE browser_id LIKE 'given-%'"))[0][0]

    given, before = list(given), await count()
    async with aclosing(KafkaBus(cluster.settings, Metrics())) as bus:
        await give_examples(bus, given)

    async def stored():
        return await count() == before + len(given)

    await eventually(stored, 90)


async def both_detectors_serve(cluster, version):
    async def swapped():
        samples = [one for name in ("detector-1", "detector-2") for one in await cluster.metrics(name)]
        return [one.labels["version"] for one in samples if one.name == "kenward_model"] == [version] * 2

    await eventually(swapped, 90)


async def test_under_load_a_model_is_trained_swapped_in_and_rolled_back_and_poison_is_stopped(cluster, tmp_path):
    await add_examples(cluster, captures(60))
    async with Load(cluster).running() as load:
        await load.goes_on()
        status, [run] = await cluster.command("train", "--seed=1")
        assert (status, run["version"]) == (0, "v1")
        await both_detectors_serve(cluster, "v1")
        await load.goes_on()
        _, [shown] = await cluster.command("models", "show", f"--output={tmp_path / 'report.html'}")
        assert "Model v1" in (tmp_path / "report.html").read_text()
        assert await cluster.command("models", "rollback") == (0, [{"serving": shown["parent"]}])
        await both_detectors_serve(cluster, shown["parent"])
        await load.goes_on()

    assert load.failed == {}
    assert load.wrongly_allowed == []
    samples = [one for name in ("policy-1", "policy-2") for one in await cluster.metrics(name)]
    assert [one.value for one in samples if one.name == "kenward_identify_failures_total"] == [0, 0]

    [(count,)] = await cluster.rows("SELECT count(*) FROM examples")
    await add_examples(cluster, poison(count))
    for options in ([], ["--accept-disputed"]):
        status, [run] = await cluster.command("train", *options)
        assert (status, run["outcome"]) == (1, "gate_failed")
    _, listed = await cluster.command("models", "list")
    assert [(one["version"], one["serving"]) for one in listed] == [("v1", False), (shown["parent"], True)]


async def test_one_trainer_trains_at_a_time_and_a_killed_one_publishes_nothing(cluster):
    await add_examples(cluster, captures(60))
    before, run = await versions_of(cluster.admin), await cluster.admin.start_training("resnet", accept_disputed=True)
    for _ in range(4):
        assert await refusal(cluster.admin.start_training()) == "training_running"

    async def training():
        return (await cluster.admin.get_training_run()).message == "training"

    await eventually(training, 120)
    [(trainer, worker)] = [
        (program, Path(f"/proc/{child}"))
        for program in cluster.stack.of("trainer")
        for children in Path(f"/proc/{program.process.pid}/task").glob("*/children")
        for child in children.read_text().split()
    ]
    await asyncio.to_thread(trainer.stop, SIGKILL)
    await revive(trainer)
    assert "the trainer stopped" in (await ended(cluster.admin, run)).message
    assert not worker.exists() or (worker / "cmdline").read_text() == ""
    assert await versions_of(cluster.admin) == before
