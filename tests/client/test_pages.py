import base64
from html.parser import HTMLParser

import pytest

from kenward.client import (
    Decision,
    Effect,
    Page,
    Ticket,
    Trust,
    agent_tag,
    local_path,
    opening_page,
    renewal_headers,
    renewal_page,
)

RENEW = Decision("d1", Effect.RENEW, ("other_network",), Trust.TRUSTED, 7, "the-challenge")
TICKET = Ticket("the-ticket")
FORM = {"Content-Type": "application/x-www-form-urlencoded", "Host": "app.example"}


def scripts(html: str) -> list[dict[str, str | None]]:
    found = []

    class Finder(HTMLParser):
        def handle_starttag(self, tag, attrs):
            if tag == "script":
                found.append(dict(attrs))

    Finder().feed(html)
    return found


def answer_to(method: str, headers: dict[str, str], body: bytes = b"amount=100") -> Page:
    return renewal_page(RENEW, TICKET, method=method, headers=headers, body=body)


def test_the_tag_holds_a_ticket_only_when_given_one():
    assert agent_tag() == '<script src="/kenward/agent.js" defer></script>'
    assert scripts(agent_tag(TICKET))[0]["data-ticket"] == "the-ticket"


def test_one_answer_serves_a_page_and_a_fetch():
    page = answer_to("GET", {})
    [script] = scripts(page.body)
    assert (script["data-resume"], script["data-challenge"]) == ("reload", "the-challenge")
    assert page.status == 401
    assert page.headers["Kenward-Effect"] == "RENEW"
    assert page.headers["Kenward-Challenge"] == "the-challenge"
    assert page.headers["Kenward-Ticket"] == "the-ticket"
    assert page.headers["Cache-Control"] == "no-store"


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "same-origin", "Sec-Fetch-Mode": "navigate"},
        {"Origin": "https://app.example"},
        {"Origin": "http://localhost:8400", "Host": "localhost:8400"},
    ],
)
def test_a_same_origin_post_is_kept_byte_for_byte(headers):
    body = bytes(range(256)) + b'"></script>'
    [script] = scripts(answer_to("POST", FORM | headers, body).body)
    assert script["data-resume"] == "post"
    assert base64.b64decode(script["data-body"]) == body


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Origin": "https://app.example"},
        {"Sec-Fetch-Site": "none"},
        {"Origin": "null"},
        {"Origin": "https://["},
        {"Origin": "http://app.example"},
        {"Origin": "https://app.example:8443"},
        {"Origin": "https://app.example.other.example"},
        {"Sec-Fetch-Site": "same-origin", "Sec-Fetch-Mode": "cors"},
        {"Sec-Fetch-Site": "same-origin", "Content-Type": "application/json"},
    ],
)
def test_any_other_post_is_left_out_of_the_page(headers):
    [script] = scripts(answer_to("POST", FORM | headers).body)
    assert script["data-resume"] == "none"
    assert "data-body" not in script


def test_a_request_cannot_add_markup_to_the_page():
    content_type = 'multipart/form-data; boundary="><script src=x></script>'
    [script] = scripts(answer_to("POST", {"Sec-Fetch-Site": "same-origin", "Content-Type": content_type}).body)
    assert script["data-type"] == content_type


@pytest.mark.parametrize(
    "path", ["https://other.example", "//other.example", "/\\other.example", "/\t/other.example", "", "/a\n"]
)
def test_next_never_leaves_the_origin(path):
    assert local_path(path, "/home") == "/home"
    assert scripts(opening_page(TICKET, path).body)[0]["data-next"] == "/"


def test_next_keeps_a_local_path_whole():
    assert scripts(opening_page(TICKET, "/a/b?c=1&d=//e#f").body)[0]["data-next"] == "/a/b?c=1&d=//e#f"


def test_only_renew_is_answered_by_renewing():
    denied = Decision("d2", Effect.DENY, ("clearance_too_low",), Trust.TRUSTED, 7)
    with pytest.raises(ValueError, match="d2 is DENY"):
        renewal_headers(denied, TICKET, method="GET")
