"""Promise 7: random policies and requests get one answer through every way in."""

import asyncio
import json
import random
from collections import Counter
from itertools import combinations, product

import grpc
import pytest
import sqlalchemy as sa

from kenward.client import AsyncClient, Client, Grant, Resource
from kenward.client.sqlalchemy import filter_clause
from kenward.v1.envoy_pb2 import EnvoyServiceCheckRequest
from kenward.v1.envoy_pb2_grpc import EnvoyServiceStub
from tests.captures import FIREFOX
from tests.issuer import AUDIENCE
from tests.proxying import Proxy

LEVELS, COMPARTMENTS = ["low", "middle", "high"], ["a", "a b"]
LABELS = [
    level + ":" * bool(some) + ",".join(some)
    for level in LEVELS
    for count in range(3)
    for some in combinations(COMPARTMENTS, count)
]
METHODS = {"read": "GET", "write": "PUT"}
NOT_LABELS = ["", "low:", "low,a", "low:c", "low:a,", ":a", "LOW", "low:a:a b", "low:%"]


def random_policy(chance, issuer):
    def permissions():
        return {kind: chance.choice([["read"], ["read", "write"], ["read", "write"]]) for kind in ("report", "memo")}

    familiar = chance.choice(LABELS)
    routes = [
        {"method": method, "path": f"/report/{number}", "action": action, "type": "report", "label": label}
        for (action, method), (number, label) in product(METHODS.items(), enumerate(LABELS))
    ]
    routes += [
        {"method": method, "path": "/memo/{id}", "action": action, "type": "memo"} for action, method in METHODS.items()
    ]
    return json.dumps(
        {
            "levels": LEVELS,
            "compartments": COMPARTMENTS,
            "actions": {"read": "observe", "write": "alter"},
            "identities": {name: {"clearance": chance.choice(LABELS), "permissions": permissions()} for name in "xy"},
            "ceilings": {"unknown": chance.choice([None, "low"]), "familiar": familiar},
            "fresh": {chance.choice(LEVELS): chance.choice([5, 3600])},
            "labels_from_app": ["report"],
            "no_write_down": chance.random() < 0.4,
            "shadow": ["app"] * (chance.random() < 0.15),
            "oidc": {"issuer": issuer.url, "audience": AUDIENCE},
            "routes": routes,
        }
    )


def effect_of_status(status, effect):
    return {200: "ALLOW", 403: "DENY"}.get(status) or effect


@pytest.fixture
def listed():
    """The labels that a filter's clause lets through."""
    table = sa.Table("listed", sa.MetaData(), sa.Column("label", sa.Text))
    with sa.create_engine("sqlite://").connect() as connection:
        table.create(connection)
        connection.execute(table.insert(), [{"label": label} for label in [*LABELS, *NOT_LABELS, "low:a b,a", None]])
        yield lambda found: set(connection.scalars(sa.select(table).where(filter_clause(found, table.c.label))))


async def test_every_way_in_agrees(kenward, issuer, listed):
    chance, seen, admin = random.Random(7), Counter(), kenward.admin
    key = (await admin.create_api_key("app", ["decide", "proxy"])).key
    proxy, bearer = Proxy(kenward.http, kenward.policy_url, key), {"authorization": f"Bearer {key}"}
    proxy.first_page = "/report/0"
    await admin.apply_policy(random_policy(chance, issuer))
    await admin.set_labels(Resource("memo", str(number), label) for number, label in enumerate(LABELS))
    await admin.grant_identities([("one", Grant("x")), ("two", Grant("x")), ("two", Grant("y"))])
    agents = []
    for subject in ("one", "two"):
        for number, agent in enumerate([kenward.agent(), kenward.agent(), kenward.agent(FIREFOX)]):
            agent.subject = subject
            agents.append(await proxy.sign_in(agent, issuer.token(subject)))
            if number == 0:
                await kenward.enrol(agent)
    assert [agent.trust for agent in agents] == ["trusted", "familiar", "unknown"] * 2
    kenward.clock.advance(10)

    async with grpc.aio.insecure_channel(kenward.address) as channel, AsyncClient(kenward.address, key) as client:
        with Client(kenward.address, key) as blocking:
            for _ in range(24):
                await admin.apply_policy(random_policy(chance, issuer))
                await admin.grant_identity("two", "y", chance.choice(["", *LABELS]))
                agent, action, kind = (
                    chance.choice(agents),
                    chance.choice(list(METHODS)),
                    chance.choice(["report"] * 3 + ["memo"]),
                )
                visit = kenward.visit(agent)
                resources = [Resource(kind, str(n), label * (kind == "report")) for n, label in enumerate(LABELS)]
                single = [await client.check(visit, action, one) for one in resources]
                expected = [(one.effect, one.reasons) for one in single]
                seen.update(one.effect for one in single)

                items = [(action, one) for one in resources]
                for decisions in (
                    await client.check_batch(visit, items),
                    await asyncio.gather(*(client.check(visit, *one) for one in items)),
                    await asyncio.to_thread(blocking.check_batch, visit, items),
                ):
                    assert [(one.effect, one.reasons) for one in decisions] == expected

                evaluations = {
                    "subject": {"type": "user", "id": visit.subject},
                    "action": {"name": action},
                    "context": {"token": visit.token, "address": visit.address, "user_agent": visit.user_agent},
                    "evaluations": [
                        {"resource": {"type": kind, "id": one.id, "properties": {"label": one.label}}}
                        for one in resources
                    ],
                }
                reply = await kenward.http.post(
                    f"{kenward.policy_url}/access/v1/evaluations", json=evaluations, headers=bearer
                )
                answers = reply.json()["evaluations"]
                assert [(one["context"]["effect"], tuple(one["context"]["reasons"])) for one in answers] == expected
                assert [one["decision"] for one in answers] == list(map(bool, single))

                for resource, decision in chance.sample(list(zip(resources, single, strict=True)), 5):
                    path, headers = f"/{kind}/{resource.id}", proxy.client_headers(agent, agent.id_token)
                    forwarded = await proxy.ask(agent, path, METHODS[action])
                    assert (
                        effect_of_status(forwarded.status_code, forwarded.headers.get("kenward-effect"))
                        == decision.effect
                    )
                    request = EnvoyServiceCheckRequest()
                    request.attributes.source.address.socket_address.address = agent.address
                    request.attributes.request.http.MergeFrom(
                        request.Http(method=METHODS[action], path=path, headers=headers)
                    )
                    denied = (
                        await EnvoyServiceStub(channel).Check(request, metadata=list(bearer.items()))
                    ).denied_response
                    named = {one.header.key: one.header.value for one in denied.headers}
                    assert effect_of_status(denied.status.code or 200, named.get("kenward-effect")) == decision.effect

                found = await client.filter(visit, action, kind)
                allowed = {one.label for one, decision in zip(resources, single, strict=True) if decision and one.label}
                assert {label for label in LABELS + NOT_LABELS if found.allows(label)} == allowed
                assert listed(found) == allowed | ({"low:a b,a"} if "low:a,a b" in allowed else set())
                if kind == "report":
                    assert (found.decision.effect == "RENEW") == any(one.effect == "RENEW" for one in single)
    assert min(seen[effect] for effect in ("ALLOW", "DENY", "STEP_UP", "RENEW")) > 0
    assert kenward.metric("request_seconds_count", call="CheckStream") >= 24
