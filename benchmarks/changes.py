"""`python -m benchmarks.changes`: what each harmless change does to Kenward, and to two libraries' ids, in one page."""

import asyncio
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import structlog

from scripts.starter.capturing import AGENT
from tests.system.changes import walk

from .evaluation.tables import table

BROWSERS = ("chromium", "firefox")
_PEERS = """
import { load } from "@fingerprintjs/fingerprintjs";
import { getThumbmark } from "@thumbmarkjs/thumbmarkjs";
window.also = async () => ({
  FingerprintJS: (await (await load({ monitoring: false })).get()).visitorId,
  ThumbmarkJS: (await getThumbmark({ logging: false })).thumbmark,
});"""


async def main() -> None:
    bundle = [AGENT / "node_modules/.bin/esbuild", "--bundle", "--minify"]
    peers = await asyncio.to_thread(subprocess.check_output, bundle, input=_PEERS, cwd=AGENT, text=True)
    cells = defaultdict(dict)
    for browser in BROWSERS:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
            first, *outcomes = [one async for one in walk(browser, Path(directory), peers)]
        for one in outcomes:
            ids = ("same" if first.ids[name] == found else "new" for name, found in one.ids.items())
            cells[", ".join(one.step)][browser] = [one.trust, one.trust_without_key, *ids]
    for browser in BROWSERS:
        rows = ([step, *found[browser]] for step, found in cells.items() if browser in found)
        print(table(browser, ["change", "in the profile", "under a new key", *first.ids], rows), end="\n\n")


structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("error"))
asyncio.run(main())
