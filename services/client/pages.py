"""The HTML and headers that hand a ticket or a RENEW decision to the agent, for any web framework."""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape
from urllib.parse import urlsplit

from .values import Decision, Effect, Ticket

STYLESHEET = "/kenward/pages.css"

_NOT_ITS_SESSION = {"other_login", "other_subject", "other_app"}
_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")
PAGE_HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'self'",
    # Under `no-referrer` the resent post would say `Origin: null`.
    "Referrer-Policy": "same-origin",
}
_PAGE = """\
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Checking this browser</title>
{stylesheet}{script}
</head>
<body>
<main id="kenward-renewal">
<p role="status">Checking this browser. If this page stays, turn on JavaScript and reload it.</p>
</main>
</body>
</html>
"""


@dataclass(frozen=True)
class Page:
    """An HTTP response. In Starlette: `Response(page.body, page.status, page.headers)`."""

    body: str = field(repr=False)
    status: int
    headers: Mapping[str, str] = field(repr=False)


def agent_tag(ticket: Ticket | None = None) -> str:
    """The script tag for the app's pages. A page that holds a ticket must not be cached."""
    return _script({"ticket": ticket.value if ticket else ""})


def local_path(path: str, default: str = "/") -> str:
    """`path` if it stays on this origin, so that a `next` parameter cannot send the user elsewhere."""
    # Browsers read a backslash as a slash, and drop tabs and newlines.
    return path if re.fullmatch(r"/(?!/)[^\\\x00-\x20\x7f]*", path) else default


def opening_page(ticket: Ticket, next: str = "/", *, sign_in: str = "/", stylesheet: str = "") -> Page:
    """The answer to a successful login: it opens the session, then goes on to the local path `next`."""
    data = {"ticket": ticket.value, "resume": "next", "next": local_path(next), "sign-in": sign_in}
    data["offer"] = "1" if ticket.shadow else ""
    return Page(_html(data, stylesheet), 200, dict(PAGE_HEADERS))


def renewal_headers(decision: Decision, ticket: Ticket | None, *, method: str) -> dict[str, str]:
    """With status 401, these make `kenward.fetch` renew and repeat its request."""
    if decision.effect is not Effect.RENEW and not decision.session_over:
        raise ValueError(f"decision {decision.id} is {decision.effect}; only RENEW is answered by renewing")
    headers = {
        "WWW-Authenticate": "Kenward",
        "Cache-Control": "no-store",
        "Kenward-Effect": "RENEW",
        "Kenward-Method": method.upper(),
        "Kenward-Challenge": decision.challenge,
        "Kenward-Ticket": ticket.value if ticket else "",
        # Renewing the session that the browser has would not help.
        "Kenward-Redeem": "enrol"
        if ticket and ticket.enrols
        else "open" * bool(_NOT_ITS_SESSION & {*decision.reasons}),
    }
    return {name: value for name, value in headers.items() if value}


def renewal_page(
    decision: Decision,
    ticket: Ticket,
    *,
    method: str,
    headers: Mapping[str, str],
    body: bytes | None,
    sign_in: str = "/",
    stylesheet: str = "",
) -> Page:
    """The answer to RENEW, for pages, forms and `kenward.fetch` alike: renew, then make the request again.

    It takes the refused request as it came, so that it alone decides whether a post may be sent again.
    """
    data = {"ticket": ticket.value, "challenge": decision.challenge, "sign-in": sign_in}
    # Once for each login, and not at every renewal.
    if ticket.shadow and (decision.session_over or decision.reasons[0] in ("no_token", "other_login")):
        data["offer"] = "1"
    data |= _resumption(method.upper(), {name.lower(): value for name, value in headers.items()}, body)
    return Page(_html(data, stylesheet), 401, PAGE_HEADERS | renewal_headers(decision, ticket, method=method))


def _resumption(method: str, headers: Mapping[str, str], body: bytes | None) -> dict[str, str]:
    if method in ("GET", "HEAD"):
        return {"resume": "reload"}
    content_type = headers.get("content-type", "")
    is_form = method == "POST" and content_type.lower().startswith(_FORMS)
    # A script still has its body. Another origin's post, sent again from here, would pass for our own.
    if (
        body is None
        or not is_form
        or headers.get("sec-fetch-mode", "navigate") != "navigate"
        or not _same_origin(headers)
    ):
        return {"resume": "none"}
    return {"resume": "post", "type": content_type, "body": base64.b64encode(body).decode()}


def _same_origin(headers: Mapping[str, str]) -> bool:
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] == "same-origin"
    try:
        origin = urlsplit(headers.get("origin", ""))
    except ValueError:
        return False
    # The Host header has no scheme, and a plain-HTTP page of the same name is another origin.
    secure = origin.scheme == "https" or origin.hostname in ("localhost", "127.0.0.1", "::1")
    return secure and origin.netloc == headers.get("host")


def _script(data: Mapping[str, str]) -> str:
    attributes = "".join(f' data-{name}="{escape(value)}"' for name, value in data.items() if value)
    return f'<script src="/kenward/agent.js"{attributes} defer></script>'


def _html(data: Mapping[str, str], stylesheet: str) -> str:
    link = f'<link rel="stylesheet" href="{escape(stylesheet)}">\n' if stylesheet else ""
    return _PAGE.format(stylesheet=link, script=_script(data))
