"""Windows of behaviour, from the simulated agent as far as the bus."""

import pytest

from kenward.common.agent_messages import read_agent_message
from kenward.common.bus import LocalBus, Topic
from kenward.common.windows import WINDOW_BYTES, KeyClass, Motion
from kenward.v1.behaviour_pb2 import Window
from kenward.v1.events_pb2 import Observation
from tests.embedded import error

INVALID = (400, "invalid_argument")
ONE_KEY = Window(keys=[0, KeyClass.LETTER, 80]).SerializeToString()


@pytest.fixture
async def published(kenward, owner, monkeypatch):
    """With behaviour on, the windows that reach the bus. They go no further."""
    await kenward.restart(behaviour="always")
    windows, publish = [], LocalBus.publish

    async def divert(bus, topic, messages):
        if topic is Topic.OBSERVATIONS:
            body = Observation.FromString(messages[0].value).body
            if (window := read_agent_message(body, {}, observed=True).window) is not None:
                return windows.append(window)
        return await publish(bus, topic, messages)

    monkeypatch.setattr(LocalBus, "publish", divert)
    return windows


async def test_windows_and_captures_each_have_their_own_setting(kenward, owner, published):
    await kenward.restart(behaviour="never")
    assert error(await owner.send_window(ONE_KEY)) == INVALID
    assert (await owner.call("observe")).status_code == 202
    await kenward.restart(behaviour="consent", fingerprints="never")
    assert (await owner.send_window(ONE_KEY)).status_code == 202
    assert error(await owner.call("observe")) == INVALID
    assert len(published) == 1


async def test_times_run_on_from_window_to_window_and_places_start_again(owner, published):
    await owner.behave(
        pointer=[(500, Motion.MOVE, 10, 20), (516, Motion.DOWN, 7, 25), (12_000, Motion.UP, 8, 25)],
        touch=[(600, Motion.DOWN, 1, 2, 0.5, 30)],
        keys=[(12_100, KeyClass.SPACE, 70.2)],
    )
    assert published == [
        Window(pointer=[0, 0, 10, 20, 16, 1, -3, 5], touch=[0, 1, 1, 2, 50, 30]),
        Window(pointer=[11_484, 2, 8, 25], keys=[0, 1, 70]),
    ]


async def test_an_empty_window_is_answered_alike_but_not_published(owner, published):
    empty = await owner.send_window(Window(padding=bytes(WINDOW_BYTES - 3)).SerializeToString())
    assert published == []
    full = await owner.send_window(ONE_KEY)
    assert (empty.status_code, empty.content) == (full.status_code, full.content) == (202, b"{}")
    assert len(published) == 1


async def test_a_bad_window_is_refused(owner, published):
    for window in (Window(keys=[0, ord("a"), 80]), Window(pointer=[0, 0, 1]), Window(keys=[-1, 0, 80])):
        assert error(await owner.send_window(window.SerializeToString())) == INVALID
    assert error(await owner.send_window(b"\xff")) == INVALID
    assert error(await owner.send_window(bytes(WINDOW_BYTES + 1))) == (413, "too_large")
    for body in (b"{}", b'{"window": "*"}', '{"window": "é"}'.encode(), b'{"window": 1}', owner.body(window="")):
        assert error(await owner.send("observe", body, owner.proof("observe", body))) == INVALID, body
    for body in (b"{}", b'{"window": ""}', owner.body(window="")):
        assert error(await owner.send("renew", body, owner.proof("renew", body))) == INVALID, body
    assert published == []


@pytest.mark.parametrize("flood", ["windows", "captures"])
async def test_windows_and_captures_have_separate_allowances(owner, published, flood):
    senders = {"windows": lambda: owner.send_window(b""), "captures": lambda: owner.call("observe")}
    send = senders.pop(flood)
    assert 429 in [(await send()).status_code for _ in range(60)]
    assert [(await other()).status_code for other in senders.values()] == [202]


async def test_two_tabs_fit_whatever_the_rate_for_captures(kenward, owner):
    await kenward.restart(behaviour="always", observation_rate=0.01)
    for _ in range(40):
        assert [(await owner.send_window(b"")).status_code for _ in range(2)] == [202, 202]
        kenward.clock.advance(10)
