"""Each table empties in its time, by the services' own schedule."""

import re
from pathlib import Path

import sqlalchemy as sa

from kenward.common.bus import Message, Topic
from kenward.common.clock import DAY
from kenward.detector import forgetting as detector
from kenward.learning.registry import models, serving_model
from kenward.trainer import forgetting as trainer
from tests.embedded import POLICY, eventually
from tests.stored import everything, tables_holding


async def pass_days(kenward, days):
    kenward.clock.advance(hours=24 * days)
    await kenward.restart()


async def test_the_docs_say_how_long_every_table_and_topic_is_kept(kenward):
    page = (Path(__file__).parents[2] / "docs/privacy.md").read_text()
    named = set(re.findall(r"`(\w+)`", "".join(re.findall(r"^\|[^|]+\|", page, re.MULTILINE))))
    assert {*await everything(kenward.database), *Topic} - {"alembic_version"} <= named


async def test_a_visitor_who_never_returns_is_forgotten_by_every_service(kenward):
    agent = await kenward.log_in("visitor", strong=True)
    await (await kenward.log_in("visitor")).must("ask")
    await agent.must("observe")
    await kenward.bus.publish(Topic.OBSERVATIONS, [Message("key", b"visitor")])
    await kenward.audit_record((await kenward.read(agent)).id)

    async def left():
        await kenward.settle()
        for service in (detector, trainer):
            await service.forget_old(kenward.runtime, kenward.database)
        return await tables_holding(kenward.database, "visitor", agent.browser_id, "colour depth")

    async def only(*tables):
        return await left() == set(tables)

    await pass_days(kenward, 200)
    assert await left() - {"change_log"} == {"subjects", "browsers", "fingerprints"}
    await pass_days(kenward, 201)
    await eventually(lambda: only("subjects", "change_log", "fingerprints", "examples"))
    await pass_days(kenward, 410)
    await eventually(only)
    assert (await kenward.admin.get_subject("director")).grants


async def test_old_policies_and_models_go_but_not_those_in_use(kenward):
    for comment in "ab":
        revision = await kenward.admin.apply_policy(f"{POLICY}# {comment}\n")
    rows = [{"number": n, "parent": n - 1, "create_ms": kenward.clock() - 200 * DAY} for n in range(1, 6)]
    async with kenward.database.write() as connection:
        await connection.execute(sa.insert(models).values(checksum="", summary={}, file=b""), rows)
        await connection.execute(sa.update(serving_model).values(number=3))
    await trainer.forget_old(kenward.runtime, kenward.database)
    assert await kenward.database.rows(sa.select(models.c.number).order_by("number")) == [(2,), (3,), (5,)]

    await pass_days(kenward, 410)

    async def pruned():
        return [one.revision for one in await kenward.admin.list_policies()] == [revision, 1]

    await eventually(pruned)
    await kenward.restart()
    assert (await kenward.admin.get_policy()).revision == revision
