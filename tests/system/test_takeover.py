"""On Kafka and PostgreSQL, Chromium replays one simulated person's movement, and then another's in the same session."""

import time

import asyncpg
import pytest

from kenward.common.clock import HOUR, system_clock
from kenward.common.windows import Motion
from tests import people
from tests.system.blocking import finish
from tests.system.demo_stack import DemoStack
from tests.system.engines import in_chromium
from tests.system.waiting import until
from tests.watched import colleagues, pointer_profile

OWNER, IMPOSTOR = 1, 2
BLANK_PAGE = '<!doctype html><script src="/kenward/agent.js" defer></script><body data-page="blank">'
TYPES = {Motion.MOVE: "mouseMoved", Motion.DOWN: "mousePressed", Motion.UP: "mouseReleased"}


@pytest.fixture(scope="module")
def deployment(backing):
    replicas = {"policy": 1, "detector": 1, "collector": 1}
    with DemoStack(backing, replicas=replicas, behaviour="always") as demo:
        yield demo


@pytest.fixture
def origin(relay):
    relay.pages = {"/blank": BLANK_PAGE}
    return relay.origin


@pytest.fixture
def director(director):
    """In a window that the recordings fit."""
    size = {"width": 1200, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    director.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    yield director
    director.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def sql(deployment, query, *values):
    async def run():
        connection = await asyncpg.connect(deployment.stack.secrets["database_url"])
        try:
            return await connection.fetchval(query, *values)
        finally:
            await connection.close()

    return finish(run())


def replay(browser, events):
    start = time.time()
    for time_ms, motion, x, y in events.tolist():
        time.sleep(max(0, start + time_ms / 1000 - time.time()))
        button = {} if motion == Motion.MOVE else {"button": "left", "clickCount": 1}
        event = {"type": TYPES[motion], "x": x, "y": y, "timestamp": start + time_ms / 1000, **button}
        browser.driver.execute_cdp_cmd("Input.dispatchMouseEvent", event)


@in_chromium
def test_the_owner_stays_trusted_and_someone_else_must_step_up(director, deployment):
    # An hour has passed since the step-up, and the director and their colleagues have profiles.
    pseudonym = sql(deployment, "SELECT pseudonym FROM subjects WHERE id = 'director'")
    own = {"pseudonym": pseudonym, "state": pointer_profile(OWNER)}
    for row in (own, *colleagues(0)):
        put = "INSERT INTO profiles VALUES ($1, 'pointer', 1, $2, $3) ON CONFLICT DO NOTHING"
        sql(deployment, put, row["pseudonym"], system_clock(), row["state"])
    sql(deployment, "UPDATE browsers SET step_up_ms = step_up_ms - $1", HOUR)
    sql(deployment, "DELETE FROM watches")
    [policy] = deployment.stack.of("policy")
    policy.stop()
    policy.start()
    policy.wait_ready()

    director.go("/blank")
    until(lambda: director.run("return await kenward.renew().catch(() => null)") == "trusted", "policy to be back")
    replay(director, people.pointer(OWNER, 15, seed=1))
    learned = "SELECT stamp <> 1 FROM profiles WHERE pseudonym = $1 AND name = 'pointer'"
    until(lambda: sql(deployment, learned, pseudonym), "the owner's movement to be judged and learned")
    assert director.run("return await kenward.renew()") == "trusted"

    for seed in range(24):
        replay(director, people.pointer(IMPOSTOR, 5, seed))
        if director.run("return kenward.trust") != "trusted":
            break
    assert director.open("forecast") == ("STEP_UP", "above_ceiling")
    decision_id = director.run("return document.querySelector('[data-decision]').dataset.decision")
    record = until(lambda: deployment.audit_record(decision_id), "the decision's record")
    assert record["trust_reason"] == "verdict_stands"
    assert record["verdict"].startswith("The pointer does not move as this subject's does")
