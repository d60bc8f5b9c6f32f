"""The metric that the alert on a failed run reads."""

from dataclasses import replace

from kenward.common.metrics import Metrics
from kenward.trainer.outcomes import Outcome
from kenward.trainer.runs import Runs
from kenward.trainer.training import Training


def outcomes(metrics):
    return [sample.labels["outcome"] for family in metrics.last_training.collect() for sample in family.samples]


async def test_another_trainer_reports_a_failed_run_until_a_later_one_ends(kenward):
    runs, other = Runs(kenward.runtime, kenward.database), replace(kenward.runtime, metrics=Metrics())
    # No run is due, so it needs neither examples nor versions.
    schedule = Training(other, kenward.database, None, Runs(other, kenward.database), None).start_if_due
    await runs.end(await runs.begin(), Outcome.FAILED, "it broke")
    running = await runs.begin()
    await schedule()
    assert outcomes(other.metrics) == ["failed"]

    await runs.end(running, Outcome.TOO_FEW_EXAMPLES, "wait for more")
    await schedule()
    assert outcomes(other.metrics) == ["too_few_examples"]
