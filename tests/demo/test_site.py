"""The site's own protections and pages, over HTTP with no browser."""

import httpx
import pytest

from kenward.client import AsyncClient
from kenward.demo import PASSWORD, create_app, second_factor
from tests.system.demo_process import DemoProcess
from tests.system.scripted import Script, attribute


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with DemoProcess(tmp_path_factory.mktemp("demo")) as demo:
        yield demo


@pytest.fixture
def user(demo):
    return Script(demo.url)


@pytest.fixture
def director(user, demo):
    assert user.sign_in("director", demo.second_factor) == "trusted"
    return user


@pytest.mark.parametrize(
    ("account", "documents"),
    [
        ("intern", {"handbook", "roadmap"}),
        ("analyst", {"handbook", "roadmap", "forecast"}),
        ("director", {"handbook", "roadmap", "forecast", "salaries", "acquisition"}),
    ],
)
def test_each_printed_code_opens_what_its_account_is_cleared_for(user, demo, account, documents):
    user.sign_in(account)
    assert user.call("enrol", code=demo.codes[account]).json()["trust"] == "trusted"
    assert user.opens() == documents


@pytest.mark.parametrize("path", ["/", "/documents/handbook", "/browsers", "/step-up"])
def test_every_page_needs_a_login(user, path):
    assert user.get(path).headers["location"].startswith("/login")


@pytest.mark.parametrize("change", [{"password": "wrông"}, {"account": "nobody"}, {"factor": "on"}, {"csrf": "stale"}])
def test_a_bad_login_gives_no_ticket(user, change):
    response = user.post("/login", **{"account": "director", "password": PASSWORD} | change)
    assert response.is_client_error
    assert "data-ticket" not in response.text
    assert user.get("/").status_code == 303


def test_the_second_factor_depends_on_the_secret():
    assert second_factor("one") == second_factor("one") != second_factor("two")


def test_login_returns_to_local_pages_only(user):
    for next, expected in ("/documents/roadmap", "/documents/roadmap"), ("//other.example", "/"):
        response = user.post(f"/login?next={next}", account="intern", password=PASSWORD)
        assert attribute(response, "data-next") == expected


@pytest.mark.parametrize("path", ["/documents/forecast", "/browsers", "/logout"])
def test_a_post_without_the_csrf_token_changes_nothing(director, path):
    fields = {"csrf": "", "text": "Planted", "browser": director.agent.browser_id}
    assert director.post(path, **fields).status_code == 403
    assert "Planted" not in director.get("/documents/forecast").raise_for_status().text


def test_a_post_with_no_cookie_cannot_overwrite_a_login(user):
    assert "set-cookie" not in user.request("POST", "/logout", data={"csrf": ""}).headers


def test_what_users_send_stays_text(director):
    upload = {"attachment": ("<b>.html", b"<script>1</script>", "text/html")}
    assert director.post("/documents/forecast", upload, text="</textarea><b>bold").status_code == 303
    page = director.get("/documents/forecast")
    assert "&lt;/textarea&gt;&lt;b&gt;bold" in page.text
    assert "<b>" not in page.text
    assert page.headers["cache-control"] == "no-store"
    assert page.headers["content-security-policy"].startswith("default-src 'self'")
    download = director.get("/documents/forecast/attachment")
    assert download.headers["content-type"] == "application/octet-stream"
    assert download.headers["content-disposition"].startswith("attachment;")


def test_editing_and_attachments_are_checked_too(user, demo):
    user.sign_in("intern", demo.second_factor)
    assert attribute(user.post("/documents/forecast", text="Mine"), "data-effect") == "DENY"
    assert attribute(user.get("/documents/forecast/attachment"), "data-effect") == "DENY"


def test_only_a_trusted_browser_lists_and_revokes(director, demo):
    stranger = Script(demo.url)
    stranger.sign_in("director")
    assert attribute(stranger.get("/browsers"), "data-effect") == "STEP_UP"
    assert stranger.post("/browsers", browser=director.agent.browser_id).status_code == 403
    assert director.agent.browser_id in director.get("/browsers").raise_for_status().text


def test_signing_out_kills_copies_of_both_cookies(director, demo):
    copy = Script(demo.url, cookies=director.cookies | {"kenward": director.agent.token})
    assert copy.get("/documents/acquisition").status_code == 200
    login = copy.cookies.copy()
    director.post("/logout")
    assert copy.get("/documents/acquisition").status_code == 303
    assert Script(demo.url, cookies=login).get("/documents/acquisition").status_code == 303


async def test_nothing_opens_while_kenward_is_down(tmp_path):
    async with AsyncClient(f"unix:{tmp_path}/nothing", "key", timeout=0.1) as client:
        transport = httpx.ASGITransport(create_app(client, secret="secret"))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as http:
            csrf = attribute(await http.get("/login"), 'name="csrf" value')
            login = {"csrf": csrf, "account": "director", "password": PASSWORD}
            assert (await http.post("/login", data=login)).status_code == 503
            assert (await http.get("/documents/handbook")).status_code == 303
