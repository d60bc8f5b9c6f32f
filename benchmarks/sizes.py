"""The bytes that a browser, an observation and a decision take in PostgreSQL and in Kafka. The users are simulated."""

import asyncio
import itertools
import secrets
from collections.abc import Iterator

from kenward.client import Resource
from scripts.stack.backing import Backing
from tests.embedded import eventually
from tests.system.distributed.cluster import Cluster, stack_of

from .results import Result

BROWSERS, OBSERVATIONS, DECISIONS = 500, 2000, 50_000
_AT_ONCE = 20
_BROWSER_TABLES = "subjects", "browsers", "sessions", "fingerprints", "links", "linked_keys", "examples"


def sizes(backing: Backing) -> Iterator[Result]:
    with stack_of(backing, {"policy": 1, "detector": 1, "collector": 1, "trainer": 1}, token_seconds="3600") as stack:
        for name, size in asyncio.run(_measure(Cluster(stack))).items():
            yield Result(name, "bytes", round(size))


async def _measure(cluster: Cluster) -> dict[str, float]:
    async def stored(*tables: str) -> int:
        """With indexes, and with every partition."""
        names = "|".join(tables)
        query = f"SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relkind = 'r' AND relname ~ '^({names})'"
        return int((await cluster.rows(query))[0][0])

    def sent(topic: str) -> int:
        logs = (cluster.stack.backing.directory / "kafka").glob(f"{cluster.settings.kafka_prefix}{topic}-*/*.log")
        return sum(log.stat().st_size for log in logs)

    async def reaches(count: int, rows: str) -> None:
        async def reached() -> bool:
            return (await cluster.rows(f"SELECT count(*) FROM {rows}"))[0][0] >= count

        await eventually(reached, 300)

    async with cluster.connected():
        agents = [await cluster.log_in(secrets.token_hex(8)) for _ in range(BROWSERS)]
        await reaches(BROWSERS, "fingerprints")
        found = {"browser_postgres": await stored(*_BROWSER_TABLES) / BROWSERS}
        found["browser_kafka"] = (sent("changes") + sent("examples")) / BROWSERS

        for agent in itertools.islice(itertools.cycle(agents), OBSERVATIONS):
            await agent.must("observe")
        await reaches(OBSERVATIONS, "observations")
        found["observation_postgres"] = await stored("observations") / OBSERVATIONS
        found["observation_kafka"] = sent("observations") / OBSERVATIONS

        before = await stored("audit_records")
        for _ in range(DECISIONS // _AT_ONCE):
            visitors = [secrets.choice(agents) for _ in range(_AT_ONCE)]
            reads = (cluster.read(one, Resource("report", secrets.token_hex(16), "internal")) for one in visitors)
            assert all(decision.allowed for decision in await asyncio.gather(*reads))
        await reaches(DECISIONS, "audit_records WHERE writer <> 'changes'")
        found["decision_postgres"] = (await stored("audit_records") - before) / DECISIONS
        found["decision_kafka"] = sent("decisions") / DECISIONS
    return found


if __name__ == "__main__":
    from scripts.stack.backing import backing_servers

    with backing_servers() as servers:
        for result in sizes(servers):
            print(f"{result.name:<22} {result.ours:>8,} {result.unit}")
