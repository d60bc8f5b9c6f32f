"""The registry, and how the detector follows it."""

from dataclasses import replace

import pytest
import sqlalchemy as sa

from kenward.learning.manifest import STARTER
from kenward.learning.model import read_model
from kenward.learning.registry import models
from kenward.policy.tables import audit_records
from kenward.trainer.outcomes import CannotTrain
from kenward.trainer.runs import Runs
from kenward.trainer.versions import Versions
from tests.embedded import eventually, refusal
from tests.models import serves, versions_of
from tests.population import mislabelled_model


async def publish(kenward, file=None, parent=None):
    runs = Runs(kenward.runtime, kenward.database)
    versions = Versions(kenward.runtime, kenward.database, runs)
    parent = await versions.serving() if parent is None else parent
    await versions.publish(await runs.begin(), parent, file or STARTER.read_bytes())
    await versions.announce()


async def test_rolling_back_walks_to_each_parent_and_is_audited(kenward):
    await publish(kenward)
    await publish(kenward)
    await serves(kenward, "v2")
    assert (await kenward.admin.roll_back_model()).version == "v1"
    await serves(kenward, "v1")
    starter = (await kenward.admin.roll_back_model()).version
    await serves(kenward, starter)
    assert (await kenward.admin.roll_back_model("V2")).serving
    await serves(kenward, "v2")
    assert await versions_of(kenward.admin) == ["v2", "v1", "starter"]
    records = await kenward.database.rows(sa.select(audit_records.c.record))
    assert sum(b"request_rollback" in row.record for row in records) == 3


async def test_a_run_that_was_gated_against_another_model_publishes_nothing(kenward):
    await publish(kenward)
    await kenward.admin.roll_back_model()
    with pytest.raises(CannotTrain, match="rolled back"):
        await publish(kenward, parent=1)
    assert await versions_of(kenward.admin) == ["v1", "starter"]


async def test_the_detector_keeps_its_model_when_the_new_one_is_bad_even_across_a_restart(kenward, owner):
    await publish(kenward)
    await serves(kenward, "v1")
    await publish(kenward, mislabelled_model())

    async def refused():
        return kenward.metric("model_loads_total", outcome="refused")

    await eventually(refused)
    assert kenward.metric("model", version="v1") == 1
    await kenward.restart()
    assert kenward.metric("model", version="v1") == 1
    assert (await kenward.log_in()).trust == "familiar"


async def test_a_corrupt_version_cannot_be_rolled_back_to_but_can_be_left(kenward):
    await publish(kenward)
    async with kenward.database.write() as connection:
        await connection.execute(sa.update(models).values(file=STARTER.read_bytes()[:-1]))
    assert await refusal(kenward.admin.get_model()) == "model_unusable"
    assert (await kenward.admin.roll_back_model()).version.startswith("starter")
    assert await refusal(kenward.admin.roll_back_model("v1")) == "model_unusable"


async def test_text_in_a_report_stays_text(kenward):
    model = read_model(STARTER.read_bytes())
    classes = (("<script>", "blink"), *model.manifest.classes[1:])
    await publish(kenward, replace(model, manifest=replace(model.manifest, classes=classes)).to_file())
    _, page = await kenward.admin.get_model("v1")
    assert "&lt;script&gt;" in page
    assert "<script" not in page
