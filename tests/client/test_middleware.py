from contextlib import suppress

import httpx
import pytest
import sqlalchemy as sa
from fastapi import Depends, FastAPI, Request

from kenward.client import Bound, Filter, KenwardMiddleware, Resource, User, require, require_filter
from kenward.client.sqlalchemy import filter_clause
from kenward.policy.state.replica import Replica
from tests.proxying import PAGE
from tests.system.scripted import attribute

FORM = PAGE | {"sec-fetch-site": "same-origin"}


class Site:
    """A FastAPI app, and one browser on it."""

    def __init__(self, kenward):
        self.agent, self.user, self.served = kenward.agent(), User("director", kenward.login()), []
        self.agent.subject = "director"
        app, inner = FastAPI(), FastAPI()

        async def readable(label: str):
            await require("read", Resource("report", "1", label))

        @app.get("/reports/{label}", dependencies=[Depends(readable)])
        @inner.get("/{label}", dependencies=[Depends(readable)])
        def report():
            self.served.append("report")

        @app.post("/form")
        async def form(request: Request):
            await request.form()
            await require("write", Resource("report", "1", "public"))

        @app.get("/careless")
        async def careless():
            with suppress(Exception):
                await readable("secret")
            return "the secret"

        @app.get("/list")
        async def listing():
            return (await require_filter("read", "report")).allows("secret")

        app.mount("/inner", inner)
        app.add_middleware(KenwardMiddleware, client=kenward.client, user=lambda _: self.user)
        self.http = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost")

    def request(self, path, headers=None, method="GET", **more):
        own = {"user-agent": self.agent.user_agent, "cookie": f"a=b; kenward={self.agent.token}"}
        return self.http.request(method, path, headers=own | (headers or {}), **more)

    async def open(self):
        await self.agent.must("open", ticket=attribute(await self.request("/reports/public", PAGE), "data-ticket"))


@pytest.fixture
async def site(kenward):
    site = Site(kenward)
    await site.open()
    return site


async def test_each_effect_gets_the_response_for_a_page_or_an_api_call(kenward, site):
    assert (await site.request("/reports/public")).status_code == 200
    page, api = [await site.request("/reports/secret?a=1", headers) for headers in (PAGE, {})]
    assert page.headers["location"] == "/kenward/step-up?next=%2Freports%2Fsecret%3Fa%3D1"
    assert (api.status_code, api.json()["error"]) == (401, "insufficient_user_authentication")
    assert [(await site.request("/reports/none", headers)).status_code for headers in (PAGE, {})] == [403, 403]
    kenward.clock.advance(minutes=3)
    page, api = [await site.request("/reports/public", headers) for headers in (PAGE, {})]
    assert (attribute(page, "data-resume"), api.headers["kenward-effect"]) == ("reload", "RENEW")
    assert site.served == ["report"]


async def test_a_refusal_holds_in_a_mounted_app_and_when_the_handler_swallows_it(site):
    for path in ("/inner/secret", "/careless"):
        assert (await site.request(path)).json()["error"] == "insufficient_user_authentication"


async def test_a_form_that_was_already_parsed_survives_a_renewal_unless_it_is_huge(kenward, site):
    kenward.clock.advance(minutes=3)
    assert attribute(await site.request("/form", FORM, "POST", data={"a": "1"}), "data-body") == "YT0x"
    assert attribute(await site.request("/form", FORM, "POST", files={"a": b"1" * 2_000_000}), "data-resume") == "none"


async def test_a_new_login_opens_a_new_session_and_a_strong_one_enrols(kenward, site):
    assert (await site.request("/list")).json() is False
    site.user = User("director", kenward.login(strong=True))
    assert (await site.request("/list")).json()["error"] == "renew"
    await site.open()
    assert (await site.request("/list")).json() is True
    site.user = User("clerk", kenward.login())
    await site.open()
    assert (await site.request("/reports/secret")).status_code == 403


async def test_nobody_an_ended_login_and_an_outage_open_nothing(kenward, site):
    await kenward.client.end_session("director", site.user.login.id)
    assert "Sign in" in (await site.request("/reports/public", PAGE)).text
    await kenward.client.close()
    assert (await site.request("/reports/public")).status_code == 503
    site.user = None
    assert (await site.request("/reports/public", PAGE)).headers["location"] == "/login"
    assert site.served == []


async def test_require_without_the_middleware_is_an_error():
    with pytest.raises(RuntimeError, match="KenwardMiddleware"):
        await require("read", Resource("report", "1"))


async def test_a_stale_replica_is_an_outage_and_not_an_empty_list(site, monkeypatch):
    monkeypatch.setattr(Replica, "is_current", lambda _: False)
    assert [(await site.request(path)).status_code for path in ("/list", "/reports/public")] == [503, 503]


async def test_a_filters_clause_takes_many_compartments_on_this_store(kenward):
    found = Filter(None, (Bound(("low",), tuple(f"c{number}" for number in range(200)), exact=False),), False)
    for label, expected in (("low:c199,c7", True), ("low:c200", False), ("top:c1", False)):
        rows = await kenward.database.rows(sa.select(1).where(filter_clause(found, sa.literal(label))))
        assert bool(rows) is expected
