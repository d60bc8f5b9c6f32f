"""A request that gets RENEW is made again: never lost, never twice, and never for another origin."""

from itertools import count

import pytest

from tests.system.engines import in_chromium, in_firefox
from tests.system.relay import relaying

FORECAST = "/documents/forecast"
TEXT = 'Line one & "two" </script>\nnaïve 数字 +%20'
POST_EDIT = """
const form = new FormData(document.forms.edit);
form.set("text", arguments[0]);
const response = await kenward.fetch(location.pathname, { method: "POST", body: form });
return [response.status, await response.text()];
"""


@pytest.fixture
def origin(relay):
    # The agent's own schedule stays out of the way, so that every renewal here answers a refusal.
    relay.replies = {"fresh_seconds": 3600, "token_seconds": 3600}
    return relay.origin


def alert(browser) -> str:
    return browser.wait_for("return document.querySelector('#kenward-renewal [role=alert]').textContent")


def edit_without_a_token(browser, text: str) -> None:
    browser.open("forecast")
    browser.run("document.forms.edit.text.value = arguments[0]", text)
    browser.driver.delete_cookie("kenward")


def test_a_page_is_resumed_with_its_query_and_fragment(director, relay):
    director.driver.delete_cookie("kenward")
    director.go(f"{FORECAST}?a=1#text")
    assert director.driver.current_url == f"{relay.origin}{FORECAST}?a=1#text"
    assert [call.status for call in relay.seen(f"{FORECAST}?a=1", method="GET")] == [401, 200]


def test_a_form_post_and_its_file_survive_a_renewal(director, relay, tmp_path):
    content = bytes(range(256)) * 400
    (upload := tmp_path / "plan é.bin").write_bytes(content)
    edit_without_a_token(director, TEXT)
    director.find("[name=attachment]").send_keys(str(upload))
    director.click("#edit button")

    assert [call.status for call in relay.seen(FORECAST)] == [401, 303]
    assert director.find("#text").get_attribute("textContent") == TEXT
    assert director.find("#attachment").text == upload.name
    download = "await (await kenward.fetch(location.pathname + '/attachment')).arrayBuffer()"
    assert bytes(director.run(f"return [...new Uint8Array({download})]")) == content


def test_a_plain_form_is_sent_again_exactly(director, relay):
    edit_without_a_token(director, TEXT)
    director.run("""
        document.forms.edit.enctype = "application/x-www-form-urlencoded";
        for (const name of ["submit", "action", "twice", "twice"])
          document.forms.edit.append(Object.assign(document.createElement("input"), { name, value: name }));
    """)
    director.click("#edit button")
    refused, repeated = relay.seen(FORECAST)
    assert (repeated.status, repeated.body) == (303, refused.body)


@in_firefox
def test_a_post_waits_out_an_outage(director, relay):
    edit_without_a_token(director, "Kept through the outage")
    relay.failing = ("/kenward/open", "/kenward/renew")
    director.find("#edit button").click()
    assert "What you sent is kept" in alert(director)
    relay.failing = ()
    director.click("#kenward-renewal button")
    assert director.find("#text").text == "Kept through the outage"


def test_another_origins_post_is_not_sent_again(director, relay, deployment):
    csrf = director.find("[name=csrf]").get_attribute("value")
    director.driver.delete_cookie("kenward")
    # Another port is the same site, so cookies are sent. With the CSRF token, only the renewal page objects.
    with relaying(deployment.url) as elsewhere:
        elsewhere.pages["/"] = f"""
            <form method="post" action="{relay.origin}{FORECAST}">
            <input name="csrf" value="{csrf}"><input name="text" value="Planted"><button>Send</button>"""
        director.driver.get(elsewhere.origin)
        director.find("button").click()
        assert "not carried out" in alert(director)
    director.open("forecast")
    assert [call.status for call in relay.seen(FORECAST)] == [401]
    assert director.find("#text").text != "Planted"


def test_fetch_renews_and_repeats_its_body(director, relay):
    edit_without_a_token(director, "")
    status, page = director.run(POST_EDIT, "Sent by fetch")
    assert (status, "Sent by fetch" in page) == (200, True)
    assert [call.status for call in relay.seen(FORECAST)] == [401, 303]


@in_chromium
def test_fetch_does_not_repeat_a_post_whose_redirect_was_refused(director, relay):
    director.open("forecast")
    relay.sources = (f"127.0.0.{1 if request == 0 else 2}" for request in count())
    status, page = director.run(POST_EDIT, "Sent once")
    assert (status, "Sent once" in page) == (200, True)
    assert [call.status for call in relay.seen(FORECAST)] == [303]
    assert [call.status for call in relay.seen(f"{FORECAST}?saved=1", method="GET")] == [401, 200]


def test_nothing_loops_when_every_request_comes_from_a_new_network(browser, relay, deployment):
    relay.sources = (f"127.{1 + request // 250}.{request % 250}.1" for request in count())
    browser.sign_in("director", deployment.second_factor)
    assert browser.open("forecast").effect == "ALLOW"
    browser.run("document.forms.edit.text.value = 'From everywhere'")
    browser.click("#edit button")
    assert browser.find("#text").text == "From everywhere"
    assert browser.run(POST_EDIT, "Fetched from everywhere")[0] == 200
    assert len(relay.seen(FORECAST, 303)) == 2
    assert relay.seen(FORECAST, 401)


@in_chromium
def test_a_browser_that_drops_the_cookie_is_told_so_instead_of_looping(director, relay):
    edit_without_a_token(director, "")
    relay.drops_token = True
    assert director.run(POST_EDIT, "Never saved")[0] == 401
    assert len(relay.seen(FORECAST)) == 5

    director.driver.get(relay.origin + FORECAST)
    assert "cookies" in alert(director)
    relay.drops_token = False
    director.click("#kenward-renewal button")
    assert director.shown.effect == "ALLOW"


@in_chromium
def test_a_login_that_ends_during_a_renewal_goes_to_sign_in(director, relay, admin):
    director.driver.delete_cookie("kenward")
    relay.failing = ("/kenward/open", "/kenward/renew")
    director.driver.get(relay.origin + FORECAST)
    alert(director)
    [session] = admin.get_subject("director").sessions
    admin.revoke_session(session.id)
    relay.failing = ()
    director.click("#kenward-renewal button")
    assert director.page == "login"
    assert relay.seen("/kenward/open", 401)


@in_chromium
def test_a_page_from_history_falls_back_from_its_spent_ticket(browser, relay):
    browser.sign_in("director")
    browser.go("/step-up")
    tag = browser.find("[data-ticket]").get_attribute("outerHTML")
    relay.pages["/old"] = f'<!doctype html>{tag}<body data-page="old">'
    browser.go("/old")
    assert browser.run("return kenward.ready") == "unknown"
    assert relay.seen("/kenward/open")[-1].status >= 400
