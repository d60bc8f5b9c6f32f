"""Who gets into the console, for how long, and from where."""

import ssl

import httpx
import pytest
from starlette.responses import Response

from kenward.cli.embedded import run_embedded
from kenward.common.bus import LocalBus
from kenward.common.http_server import serving_http
from kenward.common.runtime import Runtime
from kenward.policy.console.actions import ACTIONS
from scripts.stack.certificates import Authority
from tests.console.operators import Operator, hidden, page_of, text_of
from tests.embedded import Kenward


async def test_only_an_admin_or_audit_key_logs_in_and_attempts_are_limited(kenward, key):
    visitor = Operator(kenward.console_url)
    for wrong in "", "kw_wrong", kenward.key, kenward.settings.reveal("collector_key"):
        assert (await visitor.offer(wrong)).status_code == 401
    # The clock is put back before each, so that a slow machine refills nothing.
    for number in range(12):
        kenward.clock.advance(minutes=-1)
        refused = await visitor.offer("kw_wrong", {"x-forwarded-for": f"192.0.2.{number}"})
    assert refused.status_code == 429
    kenward.clock.advance(minutes=20)
    assert (await visitor.offer(key.key)).status_code == 303


async def test_the_cookie_holds_no_key_and_stays_off_other_ports(kenward, key):
    visitor = Operator(kenward.console_url)
    cookie = (await visitor.offer(key.key)).headers["set-cookie"]
    assert {"HttpOnly", "SameSite=strict"} <= set(cookie.split("; "))
    assert key.key.split("_")[2] not in cookie
    await visitor.log_in(key.key)
    assert visitor.base not in (await httpx.AsyncClient(trust_env=False).get(kenward.console_url)).text

    async def neighbour(scope, receive, send):
        await Response(dict(scope["headers"]).get(b"cookie", b""))(scope, receive, send)

    async with serving_http(neighbour, "127.0.0.1", 0) as port:
        assert "kenward-console=" in (await visitor.http.get(f"http://127.0.0.1:{port}{visitor.base}")).text
        for path in "/", "/decisions":
            assert "kenward-console=" not in (await visitor.http.get(f"http://127.0.0.1:{port}{path}")).text


async def test_a_login_ends_when_idle_and_when_old(kenward, operator, key):
    kenward.clock.advance(minutes=31)
    assert not await operator.is_in()
    await operator.log_in(key.key)
    for _ in range(16):
        kenward.clock.advance(minutes=29)
        assert await operator.is_in()
    kenward.clock.advance(minutes=29)
    assert not await operator.is_in()


async def test_a_login_ends_for_every_copy_at_logout_and_with_its_key(kenward, operator, key):
    other = await Operator(kenward.console_url).log_in(key.key)
    copied = httpx.Cookies(operator.http.cookies)
    await operator.post("logout")
    operator.http.cookies = copied
    assert not await operator.is_in()
    assert "on-call – Console logout" in await other.read("changes")  # noqa: RUF001
    await kenward.admin.revoke_api_key(key.id)
    assert not await other.is_in()
    assert (await other.post("revoke-subject", subject="clerk", confirmed="yes")).status_code == 401
    assert not (await kenward.admin.get_subject("clerk")).revoked


async def test_a_login_holds_on_another_process_unless_the_admin_key_was_replaced(kenward, operator):
    root = await Operator(kenward.console_url).log_in(kenward.settings.reveal("admin_key"))
    assert await root.is_in()
    await kenward.restart(admin_key="0" * 32)
    operator.http.base_url = root.http.base_url = kenward.console_url
    assert await operator.is_in()
    assert not await root.is_in()


async def test_a_post_needs_its_token_and_its_own_origin(kenward, operator, key, owner):
    elsewhere = [
        {"origin": "http://127.0.0.1:1", "sec-fetch-site": "same-site"},
        {"origin": "https://other.example", "sec-fetch-site": "cross-site"},
        {"origin": "https://other.example", "sec-fetch-site": ""},
        {"origin": "null"},
        {"origin": ""},
    ]
    revoke = {"subject": "clerk", "confirmed": "yes"}
    for headers in elsewhere:
        assert (await operator.post("revoke-subject", headers, **revoke)).status_code == 403
        assert (await operator.offer(key.key, headers)).status_code == 403
    other = await Operator(kenward.console_url).log_in(key.key)
    for token in "", "é", other.csrf, hidden(await other.http.get("/"), "csrf"):
        assert (await operator.post("revoke-subject", **revoke, csrf=token)).status_code == 403
        assert (await operator.offer(key.key, csrf=token)).status_code == 403
    assert (await operator.post("revoke-subject", **revoke, padding="x" * 40_000)).status_code == 413
    assert (await operator.get("revoke-subject", **revoke, csrf=operator.csrf)).status_code == 404
    assert not (await kenward.admin.get_subject("clerk")).revoked

    # A name that was rebound to this address, and then a proxy that rewrites Host.
    form = {"key": key.key, "csrf": hidden(await other.http.get("/"), "csrf")}
    headers = {"host": "other.example", "cookie": f"kenward-console-form={other.http.cookies['kenward-console-form']}"}
    rebound = await other.http.post("/login", data=form, headers=headers | {"origin": "http://other.example"})
    assert "over https, or on localhost" in text_of(rebound)
    proxied = await other.offer(key.key, {"origin": "https://console.example"})
    assert "Secure" in proxied.headers["set-cookie"]

    operator.http.cookies.clear()
    for value in "", "a.b.c", owner.token:
        shown = await operator.http.get(
            f"{operator.base}subject?name=clerk", headers={"cookie": f"kenward-console={value};"}
        )
        assert (page_of(shown), hidden(shown, "next")) == ("login", "subject?name=clerk")
    for wanted in "subject?name=clerk", "//other.example":
        assert (await operator.offer(key.key, next=wanted)).headers["location"] == operator.base + wanted


async def test_an_auditor_sees_everything_and_changes_nothing(kenward, owner):
    auditor = await Operator(kenward.console_url).log_in((await kenward.admin.create_api_key("auditor", ["audit"])).key)
    page = await auditor.get("subject", name="director")
    assert "Enrolled" in text_of(page)
    assert "<form" not in page.text.partition("<main>")[2]
    for action in ACTIONS:
        assert (await auditor.post(action, subject="director", confirmed="yes")).status_code == 403


async def test_under_mutual_tls_a_browser_needs_no_certificate(tmp_path):

    authority = Authority(tmp_path)
    own = authority.issue("policy")
    settings = Kenward(tmp_path, tls_cert=own, tls_key=own, tls_client_ca=authority.certificate).settings
    async with run_embedded(Runtime(settings, LocalBus())) as running:
        trusting = ssl.create_default_context(cafile=authority.certificate)
        visitor = Operator(f"https://localhost:{running.console_port}", trusting)
        assert "Secure" in (await visitor.offer(settings.reveal("admin_key"))).headers["set-cookie"]
        with pytest.raises((httpx.TransportError, ssl.SSLError)):
            await visitor.http.get(f"https://localhost:{running.policy_http_port}/forward")
