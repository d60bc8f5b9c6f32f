"""How many sessions the stack opens a second, and how many observations one detector takes."""

import asyncio
import statistics
import time
from contextlib import aclosing

import aiohttp
import uvloop

from kenward.client import Login
from kenward.common.bus import Message, Topic
from kenward.common.clock import system_clock
from kenward.common.kafka.bus import KafkaBus
from kenward.common.kafka.consumer import consume
from kenward.common.metrics import Metrics
from kenward.v1.events_pb2 import Observation
from scripts.stack.backing import Backing
from tests.embedded import eventually
from tests.system.distributed.cluster import Cluster, stack_of

from .engines.ways import cpu_seconds
from .results import ROUNDS, Result

BROWSERS, OBSERVATIONS, CALLERS = 300, 3000, 4


async def _open_sessions(cluster: Cluster, http: aiohttp.ClientSession, agents: list) -> tuple[float, float]:
    """A new login in each enrolled browser: a ticket, and then the agent's call. Gives the rate and p99."""
    waiting, taken, started = iter(agents), [], time.perf_counter()

    async def call() -> None:
        for agent in waiting:
            began = time.perf_counter()
            body = agent.body(ticket=(await cluster.client.start_session(agent.subject, Login())).value)
            headers = {"origin": agent.origin, "user-agent": agent.user_agent, "dpop": agent.proof("open", body)}
            async with http.post(f"{agent.url}/kenward/open", data=body, headers=headers) as reply:
                assert (await reply.json())["trust"] == "trusted"
                agent.nonce = reply.headers["dpop-nonce"]
            taken.append(time.perf_counter() - began)

    await asyncio.gather(*(call() for _ in range(CALLERS)))
    return len(agents) / (time.perf_counter() - started), statistics.quantiles(taken, n=100)[98]


async def _observe(cluster: Cluster, bus: KafkaBus, agents: list) -> tuple[float, float]:
    """Signed beforehand, and put on the topic at once. Gives the rate, and the rate for a whole core."""
    messages, count = [], "SELECT count(*) FROM observations"
    for number in range(OBSERVATIONS):
        agent = agents[number % len(agents)]
        signed = {"body": (body := agent.body()), "proof": agent.proof("observe", body)}
        headers = {"user-agent": agent.user_agent}
        one = Observation(
            observation_pass=agent.observation_pass, received_ms=system_clock(), headers=headers, **signed
        )
        messages.append(Message(agent.subject, one.SerializeToString()))
    [detector], [(before,)] = cluster.stack.of("detector"), await cluster.rows(count)
    cpu, started = cpu_seconds(detector), time.perf_counter()
    for start in range(0, OBSERVATIONS, 500):
        await bus.publish(Topic.OBSERVATIONS, messages[start : start + 500])
    while not await cluster.rows(f"{count} HAVING count(*) = {before + OBSERVATIONS}"):  # noqa: ASYNC110
        await asyncio.sleep(0.1)
    return OBSERVATIONS / (time.perf_counter() - started), OBSERVATIONS / (cpu_seconds(detector) - cpu)


async def _measure(cluster: Cluster) -> list[Result]:
    bus = KafkaBus(cluster.settings, Metrics(), consume)
    async with cluster.connected(), aiohttp.ClientSession() as http, aclosing(bus):
        agents = [await cluster.log_in(f"user-{number}") for number in range(BROWSERS)]
        await eventually(lambda: cluster.rows(f"SELECT 1 FROM fingerprints HAVING count(*) = {BROWSERS}"))
        opened = [await _open_sessions(cluster, http, agents) for _ in range(ROUNDS)]
        observed = [await _observe(cluster, bus, agents) for _ in range(ROUNDS)]
    (rate, p99), (taken, by_cpu) = (map(statistics.median, zip(*rounds, strict=True)) for rounds in (opened, observed))
    return [
        Result("session_starts", "a second", round(rate)),
        Result("session_start_p99", "ms", round(p99 * 1000)),
        Result("observations", "a second", round(taken)),
        Result("observations_by_cpu", "a second of the detector's CPU", round(by_cpu)),
    ]


def rates(backing: Backing) -> list[Result]:
    with stack_of(backing, {"policy": 1, "collector": 1, "detector": 1}) as stack:
        return uvloop.run(_measure(Cluster(stack)))
