"""How long a policy replica takes to start on a large database, and how much memory it needs."""

import asyncio
import random
import re
import secrets
import statistics
import time
from pathlib import Path

import asyncpg

from scripts.stack.backing import Backing
from tests.system.distributed.cluster import stack_of

from .results import Result

RESOURCES, SUBJECTS, ROUNDS = 1_000_000, 100_000, 3
LABELS = ("public", "internal", "confidential:finance", "secret:finance,people")


async def _fill(url: str) -> None:
    """Simulated rows. Each subject also has an enrolled browser."""
    rng, hex_id = random.Random(1), secrets.token_hex
    names = [f"subject-{number}@example.org" for number in range(SUBJECTS)]
    tables = {
        "labels": (("memo", hex_id(18), rng.choice(LABELS)) for _ in range(RESOURCES)),
        "subjects": ((name, hex_id(12), hex_id(16), '{"clerk": null}', False) for name in names),
        "browsers": (
            (name, hex_id(22), "Firefox on Linux", 1, False, "approval", 1, 1, hex_id(8), "") for name in names
        ),
    }
    connection = await asyncpg.connect(url)
    for table, records in tables.items():
        await connection.copy_records_to_table(table, records=records)
    await connection.close()


def load(backing: Backing) -> list[Result]:
    seconds, megabytes = [], []
    with stack_of(backing, {"policy": 1}) as stack:
        asyncio.run(_fill(stack.secrets["database_url"]))
        [replica] = stack.of("policy")
        for _ in range(ROUNDS):
            replica.stop()
            started = time.perf_counter()
            replica.start()
            replica.wait_ready()
            seconds.append(time.perf_counter() - started)
            status = Path(f"/proc/{replica.process.pid}/status").read_text()
            megabytes.append(int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024 / 1e6)
    return [
        Result("replica_start_million", "s", round(statistics.median(seconds), 1)),
        Result("replica_peak_memory_million", "MB", round(max(megabytes))),
    ]
