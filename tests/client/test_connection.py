"""What the client does when the server misbehaves, which the real one cannot be made to."""

import asyncio
import socket
from contextlib import asynccontextmanager

import grpc
import pytest

from kenward.client import AsyncClient, Effect, KenwardError, Resource, Trust, Visit
from kenward.client.channels import hosts_of, is_loopback
from kenward.v1 import decision_pb2, decision_pb2_grpc, types_pb2

QUESTION = (Visit("analyst", "token", "192.0.2.1", "Firefox"), "read", Resource("report", "1"))


@asynccontextmanager
async def serving(check, address="127.0.0.1:0"):
    class Service(decision_pb2_grpc.DecisionServiceServicer):
        Check = staticmethod(check)

    server = grpc.aio.server()
    decision_pb2_grpc.add_DecisionServiceServicer_to_server(Service(), server)
    port = server.add_insecure_port(address)
    await server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        await server.stop(None)


def answering(**decision):
    async def check(request, context):
        return decision_pb2.CheckResponse(decision=types_pb2.Decision(**decision))

    return check


@pytest.mark.parametrize("value", [0, 99])
async def test_an_effect_or_trust_that_it_does_not_know_opens_nothing(value):
    async with serving(answering(effect=value, trust=value)) as address, AsyncClient(address, "k") as client:
        decision = await client.check(*QUESTION)
    assert (decision.effect, decision.trust) == (Effect.DENY, Trust.UNKNOWN)


async def test_a_refused_call_raises_its_cause_in_one_line():
    async def refuse(request, context):
        await context.abort(grpc.StatusCode.NOT_FOUND, "no such\n  thing", (("kenward-cause", "own_cause"),))

    async with serving(refuse) as address, AsyncClient(address, "k") as client:
        with pytest.raises(KenwardError, match=r"^no such thing$") as raised:
            await client.check(*QUESTION)
    assert raised.value.cause == "own_cause"


async def test_a_silent_server_raises_at_the_deadline():
    async def hang(request, context):
        await asyncio.Event().wait()

    async with serving(hang) as address, AsyncClient(address, "k", timeout=0.2) as client:
        with pytest.raises(KenwardError, match=r"did not answer within 0\.2 s"):
            await client.check(*QUESTION)


async def test_it_raises_while_kenward_is_down_and_recovers_after():
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
    async with AsyncClient(address, "k", timeout=2) as client:
        with pytest.raises(KenwardError) as raised:
            await client.check(*QUESTION)
        assert raised.value.cause == "unavailable"
        async with serving(answering(effect=types_pb2.EFFECT_ALLOW), address):
            assert await client.check(*QUESTION)
    with pytest.raises(KenwardError, match="closed"):
        await client.check(*QUESTION)


@pytest.mark.parametrize(
    "address",
    ["localhost:1", "127.0.0.2:1", "[::1]:1", "dns:///localhost:1", "ipv4:127.0.0.1:1,127.0.0.1:2", "unix:x"],
)
def test_loopback_needs_no_tls(address):
    assert all(map(is_loopback, hosts_of(address)))


@pytest.mark.parametrize(
    "address",
    [
        "policy.example:1",
        "192.0.2.1:1",
        "localhost.example:1",
        "127.0.0.1.example:1",
        "ipv4:127.0.0.1:1,192.0.2.1:1",
        "dns://192.0.2.1/localhost:1",
    ],
)
def test_the_key_leaves_the_machine_in_clear_only_when_told(address):
    """A client connects at its first call, so none of these addresses is contacted."""
    with pytest.raises(KenwardError, match="in clear"):
        AsyncClient(address, "k")
    AsyncClient(address, "k", insecure=True)
    AsyncClient(address, "k", credentials=grpc.ssl_channel_credentials())


@pytest.mark.parametrize("key", ["", "hidden\n", "hidden key"])
def test_a_malformed_key_is_refused_without_being_shown(key):
    with pytest.raises(KenwardError, match="API key") as raised:
        AsyncClient("localhost:1", key)
    assert "hidden" not in str(raised.value)
