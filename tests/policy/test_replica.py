"""A second replica on the same database."""

import asyncio
import random

import pytest
import sqlalchemy as sa

from kenward.client import Resource
from kenward.common.metrics import Metrics
from kenward.policy.state import replica as replica_module
from kenward.policy.state.replica import Replica
from kenward.policy.tables import change_log, head, labels
from tests.embedded import eventually, why


def contents(state):
    return {name: value for name, value in vars(state).items() if name != "policy"}


@pytest.fixture
async def follower(kenward):
    replica = Replica(kenward.database, Metrics())
    async with replica.following():
        yield replica


async def test_following_the_log_and_loading_a_snapshot_amid_writes_agree(kenward, follower):
    async def work(seed):
        rng, agent = random.Random(seed), kenward.agent()
        for _ in range(8):
            await kenward.log_in(rng.choice(["director", "clerk"]), agent, strong=rng.random() < 0.5)
            await kenward.admin.set_labels([Resource("memo", str(seed), rng.choice(["public", "secret"]))])
            if rng.random() < 0.5:
                await kenward.admin.remove_label("memo", str(seed))
                await kenward.admin.revoke_browser(agent.subject, agent.browser_id)

    writers = asyncio.gather(*map(work, range(4)))
    await follower.reach(follower.state.revision + 10)
    amid, after = Replica(kenward.database, Metrics()), Replica(kenward.database, Metrics())
    async with amid.following():
        await writers
        async with after.following():
            assert contents(await follower.sync()) == contents(await amid.sync()) == contents(after.state)
    assert after.state.revision > 64


async def test_concurrent_writes_get_consecutive_revisions(kenward):
    revisions = await asyncio.gather(*(kenward.admin.grant_identity(f"s{n}", "clerk") for n in range(20)))
    assert sorted(revisions) == list(range(min(revisions), min(revisions) + 20))


@pytest.mark.parametrize("step", [5, 0, -1], ids=["log pruned", "history diverged", "backup restored"])
async def test_a_log_that_does_not_continue_means_a_new_snapshot(kenward, follower, step):
    async with kenward.database.write() as connection:
        await connection.execute(sa.delete(change_log))
        await connection.execute(sa.insert(labels), {"type": "memo", "id": "1", "label": "secret"})
        await connection.execute(sa.update(head).values(revision=head.c.revision + step, change_id="another"))

    async def reloaded():
        return follower.state.label("memo", "1") == "secret"

    assert await eventually(reloaded)


async def test_a_replica_that_cannot_confirm_stops_allowing_and_recovers(kenward, owner, monkeypatch):
    async def effect_is(*expected):
        return why(await kenward.read(owner, "public")) == expected

    monkeypatch.setattr(replica_module, "STALE_SECONDS", 0.3)
    monkeypatch.setattr(replica_module, "_HEAD", sa.text("SELECT nothing FROM nowhere"))
    await eventually(lambda: effect_is("DENY", "replica_stale"))
    assert not kenward.ready()
    monkeypatch.undo()
    await eventually(lambda: effect_is("ALLOW", "cleared"))
