"""Every call, and the manual's example, against a real Kenward."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import pytest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.sessions import SessionMiddleware
from starlette.routing import Route

from kenward.client import (
    AsyncAdminClient,
    AsyncClient,
    Effect,
    Grant,
    KenwardError,
    Login,
    Resource,
    Trust,
    Visit,
)
from tests.simulated_agent import SimulatedAgent
from tests.system.demo_process import DemoProcess
from tests.system.scripted import attribute

MANUAL = Path(__file__).parents[2] / "docs/client.md"
FORECAST = Resource("document", "forecast")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with DemoProcess(tmp_path_factory.mktemp("client")) as demo:
        yield demo


@pytest.fixture
async def admin(demo):
    async with AsyncAdminClient(demo.admin_address, demo.admin_key) as admin:
        yield admin


@pytest.fixture
async def client(demo):
    async with AsyncClient(demo.admin_address, demo.app_key) as client:
        yield client


@pytest.fixture
async def subject(admin, request):
    await admin.grant_identity(request.node.name, "analyst")
    return request.node.name


@pytest.fixture
def agent(demo):
    return SimulatedAgent(demo.url)


async def visit_after(login, subject, client, agent, **options):
    await agent.must("open", ticket=(await client.start_session(subject, login, **options)).value)
    return Visit(subject, agent.token, agent.address, agent.user_agent)


async def cause_of(call):
    with pytest.raises(KenwardError) as raised:
        await call
    return raised.value.cause


async def test_a_session_from_login_to_logout(client, admin, subject, agent):
    visit = await visit_after(login := Login(), subject, client, agent)
    standing = await client.get_session(visit)
    assert (standing.session.trust, standing.ceiling) == (Trust.UNKNOWN, "public")
    assert standing.grants == (Grant("analyst", "confidential:finance"),)
    assert (await client.check(visit, "read", FORECAST)).effect is Effect.STEP_UP

    revision = await admin.approve(subject, (await agent.must("ask"))["approval_code"])
    assert (await client.check(visit, "read", FORECAST, at_least_revision=revision)).revision >= revision
    assert (await client.get_session(visit)).ceiling is None
    [browser] = (await client.list_own_browsers(visit)).browsers
    assert (browser.id, browser.step_up) == (agent.browser_id, "approval")
    assert abs(browser.step_up_time - datetime.now(UTC)) < timedelta(minutes=5)

    await client.end_session(subject, login.id)
    assert await client.get_session(visit) is None
    assert (await client.check(visit, "read", FORECAST)).session_over
    assert await cause_of(client.start_session(subject, login)) == "login_ended"


async def test_a_strong_login_carries_its_time(client, subject):
    assert (await client.start_session(subject, Login(strong=True))).enrols
    old = Login(strong=True, time=datetime.now(UTC) - timedelta(hours=1))
    assert not (await client.start_session(subject, old)).enrols


async def test_a_session_may_be_opened_at_a_lower_label(client, subject, agent):
    visit = await visit_after(Login(strong=True), subject, client, agent, identity="analyst", label="internal")
    assert (await client.check(visit, "read", FORECAST)).reasons == ("clearance_too_low",)


async def test_labels_are_created_changed_and_removed(client, admin, subject, agent):
    visit = await visit_after(Login(strong=True), subject, client, agent)
    assert not await client.create_label(visit, "write", Resource("document", "new", "secret"))
    assert await client.create_label(visit, "write", Resource("document", "new", "internal"))
    assert await admin.get_label("document", "new") == "internal"
    await admin.set_labels([Resource("document", "new", "public")])
    assert await admin.get_label("document", "new") == "public"
    await admin.remove_label("document", "new")
    assert await admin.get_label("document", "new") is None


async def test_a_subjects_grants_are_changed_and_removed(admin, subject):
    await admin.grant_identity(subject, "intern", "public")
    await admin.remove_identity(subject, "analyst")
    await admin.revoke_subject(subject)
    found = await admin.get_subject(subject)
    assert (found.grants, found.revoked) == ((Grant("intern", "public"),), True)
    await admin.reinstate_subject(subject)
    assert not (await admin.get_subject(subject)).revoked
    code = await admin.issue_enrolment_code(subject, 600)
    assert timedelta(0) < code.expire_time - datetime.now(UTC) <= timedelta(seconds=600)
    assert await cause_of(admin.get_subject("nobody")) == "not_found"


async def test_a_policy_is_read_back_and_errors_use_its_name(admin):
    text = (await admin.get_policy()).text + "# again\n"
    revision = await admin.apply_policy(text)
    with pytest.raises(KenwardError, match=r"^mine\.yaml:"):
        await admin.apply_policy("levels: 3", "mine.yaml")
    policy = await admin.get_policy()
    assert (policy.text, policy.revision) == (text, revision)


async def test_api_keys_are_made_listed_and_revoked(admin, demo, subject):
    made = await admin.create_api_key("other", ["sessions"])
    [listed] = [key for key in await admin.list_api_keys() if key.id == made.id]
    assert (listed.app, listed.scopes) == ("other", ("sessions",))
    async with AsyncClient(demo.admin_address, made.key) as other:
        await other.start_session(subject, Login())
        await admin.revoke_api_key(made.id)
        assert await cause_of(other.start_session(subject, Login())) == "key_invalid"


async def test_only_a_rotation_for_a_leak_voids_tokens(client, admin, subject, agent):
    visit = await visit_after(Login(strong=True), subject, client, agent)
    await admin.rotate_token_key()
    assert await client.check(visit, "read", FORECAST)
    await admin.rotate_token_key(revoke_earlier=True)
    assert (await client.check(visit, "read", FORECAST)).reasons == ("token_invalid",)


async def test_the_manuals_example_protects_a_route(client, admin, subject, agent):
    example = {"kenward": client}
    exec(
        re.findall(r"```python\n(.*?)```", MANUAL.read_text().partition("## Protect a route")[2], re.DOTALL)[0], example
    )

    async def login(request):
        return await example["logged_in"](request, subject)

    routes = [Route("/login", login), Route("/{id}", example["document"])]
    transport = httpx.ASGITransport(Starlette(routes=routes, middleware=[Middleware(SessionMiddleware, "s")]))
    headers = {"user-agent": agent.user_agent}
    async with httpx.AsyncClient(transport=transport, base_url="http://localhost", headers=headers) as http:
        await agent.must("open", ticket=attribute(await http.get("/login"), "data-ticket"))
        assert (await http.get("/forecast")).headers["kenward-effect"] == "RENEW"
        http.cookies["kenward"] = agent.token
        assert (await http.get("/forecast")).headers["location"] == "/step-up"
        await agent.must("enrol", code=(await admin.issue_enrolment_code(subject)).code)
        assert "The document" in (await http.get("/forecast")).text
        assert (await http.get("/acquisition")).status_code == 403
