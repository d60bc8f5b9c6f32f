"""Each way in, as its user calls it: one policy replica on the real stack, and a client in this process."""

import asyncio
import itertools
import random
import statistics
import time

import aiohttp
import grpc
import uvloop

from kenward.cli.importing import import_resources
from kenward.client import AsyncAdminClient, AsyncClient, Client, Resource, Visit
from kenward.v1.envoy_pb2 import EnvoyServiceCheckRequest
from kenward.v1.envoy_pb2_grpc import EnvoyServiceStub
from scripts.stack.backing import Backing
from tests.issuer import running_issuer
from tests.proxying import Proxy, proxy_policy
from tests.system.distributed.cluster import Cluster, stack_of

from .results import Result

SESSIONS, REPORTS, SECONDS = 100, 10_000, 2
LABELS = ("public", "internal", "secret")


async def _time(name: str, size: int, call) -> Result:
    """The median of one caller's calls."""
    seconds, end = [], time.perf_counter() + SECONDS
    while (started := time.perf_counter()) < end or len(seconds) < 3:
        await call()
        seconds.append(time.perf_counter() - started)
    return Result(f"latency_{name}_{size}", "ms", round(statistics.median(seconds) * 1000, 2))


async def _measure(cluster: Cluster, issuer, http: aiohttp.ClientSession) -> list[Result]:
    stack, chance, [address] = cluster.stack, random.Random(1), cluster.stack.addresses("policy")
    admin = AsyncAdminClient(address, cluster.settings.reveal("admin_key"), timeout=120)
    policy, url = (
        proxy_policy(issuer).replace("fresh: {secret: 20}", ""),
        f"http://127.0.0.1:{stack.http_ports['policy-1']}",
    )
    await admin.apply_policy(policy)
    results, path = [], stack.directory / "labels.csv"
    for size in (100, REPORTS):
        path.write_text("type,id,label\n" + "".join(f"report,{n},{chance.choice(LABELS)}\n" for n in range(size)))
        results.append(await _time("import", size, lambda: import_resources(admin, path, dry_run=False)))

    key, agents = (await admin.create_api_key("app", ["decide", "proxy"])).key, []
    proxy, bearer = Proxy(cluster.http, url, key), {"authorization": f"Bearer {key}"}
    for number in range(SESSIONS):
        await admin.grant_identity(name := f"user-{number}", chance.choice(["employee", "director"]))
        agents.append(await proxy.sign_in(cluster.agent(), issuer.token(name, amr=["mfa"] * (number % 4 > 0))))
        agents[-1].subject = name
    client, blocking, turns = AsyncClient(address, key), Client(address, key), itertools.cycle(agents)
    envoy = EnvoyServiceStub(grpc.aio.insecure_channel(address))

    def visit() -> Visit:
        agent = next(turns)
        return Visit(agent.subject, agent.token, agent.address, agent.user_agent)

    def report() -> Resource:
        return Resource("report", str(chance.randrange(REPORTS)))

    async def check_blocking() -> None:
        blocking.check(visit(), "read", report())

    async def authzen(size: int) -> None:
        one = visit()
        body = {
            "subject": {"type": "user", "id": one.subject},
            "action": {"name": "read"},
            "context": {"token": one.token, "address": one.address, "user_agent": one.user_agent},
            "evaluations": [{"resource": {"type": "report", "id": report().id}} for _ in range(size)],
        }
        async with http.post(f"{url}/access/v1/evaluations", json=body, headers=bearer) as reply:
            assert len((await reply.json())["evaluations"]) == size

    async def forward() -> None:
        agent = next(turns)
        headers = proxy.client_headers(agent, agent.id_token) | {"kenward-key": key, "x-forwarded-for": agent.address}
        headers |= {"x-forwarded-method": "GET", "x-forwarded-uri": f"/reports/{report().id}.html"}
        async with http.get(f"{url}/forward?brief", headers=headers) as reply:
            assert reply.status in (200, 403)

    async def ext_authz() -> None:
        agent, request = next(turns), EnvoyServiceCheckRequest()
        request.attributes.source.address.socket_address.address = agent.address
        headers, page = proxy.client_headers(agent, agent.id_token), f"/reports/{report().id}.html"
        request.attributes.request.http.MergeFrom(request.Http(method="GET", path=page, headers=headers))
        await envoy.Check(request, metadata=list(bearer.items()))

    async def at_once(size: int) -> None:
        await asyncio.gather(*(client.check(visit(), "read", report()) for _ in range(size)))

    ways = [
        ("check", 1, lambda: client.check(visit(), "read", report())),
        ("blocking_check", 1, check_blocking),
        ("filter", 1, lambda: client.filter(visit(), "read", "page")),
        ("forward_auth", 1, forward),
        ("ext_authz", 1, ext_authz),
        *(
            ("batch", n, lambda n=n: client.check_batch(visit(), [("read", report()) for _ in range(n)]))
            for n in (10, 1000)
        ),
        *(("authzen", n, lambda n=n: authzen(n)) for n in (1, 1000)),
        *(("stream", n, lambda n=n: at_once(n)) for n in (10, 1000)),
    ]
    results += [await _time(*way) for way in ways]
    replayed = (await admin.diff_policy(policy)).replayed
    return [*results, await _time("policy_diff", replayed, lambda: admin.diff_policy(policy))]


def latencies(backing: Backing) -> list[Result]:
    async def measure(cluster: Cluster) -> list[Result]:
        async with cluster.connected(), aiohttp.ClientSession() as http:
            return await _measure(cluster, issuer, http)

    replicas = {"policy": 1, "collector": 1, "detector": 1}
    with running_issuer() as issuer, stack_of(backing, replicas, token_seconds="3600") as stack:
        return uvloop.run(measure(Cluster(stack)))
