"""What watching behaviour costs a page of the demo in Chromium, under simulated input that never pauses.

`python -m benchmarks.agent_cost [ROUNDS]`. The page takes turns without consent, with it, and with listeners that
do nothing, which is the least that any script could cost.
"""

import json
import math
import statistics
import sys
import tempfile
import time
from base64 import b64decode
from collections.abc import Iterator
from pathlib import Path

from kenward.common.windows import WIDTHS, read_window
from tests.system.browsers import Browser
from tests.system.demo_process import DemoProcess
from tests.system.relay import Relay, relaying

from .results import Result

ROUND_SECONDS = 20  # two windows
KEYS_A_SECOND = 6
_EMPTY = "for (const name of ['pointermove', 'keydown', 'keyup']) addEventListener(name, () => {}, true)"
_UNITS = {"script": "ms/s", "main_thread": "ms/s", "windows": "bytes/s", "traffic": "bytes/s", "events": "1/s"}


def agent_cost(rounds: int = 3) -> Iterator[Result]:
    with (
        tempfile.TemporaryDirectory() as directory,
        DemoProcess(Path(directory), behaviour="consent") as demo,
        relaying(demo.url, demo.spare_origin) as relay,
    ):
        browser = Browser("chromium", Path(directory, "profile"))
        try:
            browser.begin_afresh(relay.origin)
            browser.sign_in("director", demo.second_factor)
            ways = {"off": (False, ""), "on": (True, ""), "empty_listeners": (False, _EMPTY)}
            turns = [{way: _round(browser, relay, *how) for way, how in ways.items()} for _ in range(rounds)]
        finally:
            browser.driver.quit()
    for name, unit in _UNITS.items():
        for way in ways:
            for label, summary in (("median", statistics.median), ("least", min), ("most", max)):
                yield Result(f"{name}_{way}_{label}", unit, round(summary([turn[way][name] for turn in turns]), 2))


def _round(browser: Browser, relay: Relay, consent: bool, script: str) -> dict[str, float]:
    command = browser.driver.execute_cdp_cmd

    def counters() -> dict[str, float]:
        return {one["name"]: one["value"] for one in command("Performance.getMetrics", {})["metrics"]}

    browser.run("await kenward.consent(arguments[0])", consent)
    browser.go("/")
    browser.run(script)
    # The thread's CPU time, which leaves out time spent waiting for a core.
    command("Performance.disable", {})
    command("Performance.enable", {"timeDomain": "threadTicks"})
    # Lets the page settle, and keeps the round's ends away from the moments at which windows leave.
    _give_input(browser, 2)
    relay.log.clear()
    before = counters()
    _give_input(browser, ROUND_SECONDS)
    after = counters()

    sent = [one for one in relay.seen("/kenward/observe") if b'"window"' in one.body]
    windows = [read_window(b64decode(json.loads(one.body)["window"])) for one in sent]
    totals = {
        "script": 1000 * (after["ScriptDuration"] - before["ScriptDuration"]),
        "main_thread": 1000 * (after["TaskDuration"] - before["TaskDuration"]),
        "windows": sum(one.size for one in sent),
        "traffic": sum(one.size for one in relay.log if one.path.startswith("/kenward/")),
        "events": sum(len(getattr(window, name)) / width for window in windows for name, width in WIDTHS.items()),
    }
    return {name: total / ROUND_SECONDS for name, total in totals.items()}


def _give_input(browser: Browser, seconds: float) -> None:
    """A movement for each frame, since the browser answers one only at the next, and steady typing."""
    command = browser.driver.execute_cdp_cmd
    start, typed = time.monotonic(), 0
    while (passed := time.monotonic() - start) < seconds:
        place = {"x": 380 + 250 * math.sin(2 * passed), "y": 220 + 150 * math.sin(3 * passed)}
        command("Input.dispatchMouseEvent", {"type": "mouseMoved", **place})
        if typed < 2 * KEYS_A_SECOND * passed:
            command("Input.dispatchKeyEvent", {"type": ("keyDown", "keyUp")[typed % 2], "key": "a", "code": "KeyA"})
            typed += 1


if __name__ == "__main__":
    for result in agent_cost(*map(int, sys.argv[1:])):
        print(f"{result.name:<36} {result.ours:>10,} {result.unit}")
