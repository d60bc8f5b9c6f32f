"""Reads a posted form, if it came from one of the console's own pages."""

import hmac
from typing import NamedTuple
from urllib.parse import parse_qsl

from pydantic import TypeAdapter, ValidationError
from starlette.requests import Request

from ...common.bodies import read_body
from ...common.errors import Cause, Refusal
from ...common.settings import Origin

_LARGEST = 32_768
_SAFE_ORIGIN = TypeAdapter(Origin)


class Form(NamedTuple):
    fields: dict[str, str]
    # As the browser sees it, which a proxy in between may hide from the connection.
    https: bool


async def read_form(request: Request, csrf: str) -> Form:
    origin = _own_origin(request)
    if (body := await read_body(request.receive, _LARGEST)) is None:
        raise Refusal(Cause.TOO_LARGE, f"a form holds at most {_LARGEST:,} bytes")
    fields = dict(parse_qsl(body.decode(errors="replace")))
    if not hmac.compare_digest(fields.pop("csrf", "").encode(), csrf.encode()):
        raise Refusal(Cause.OTHER_ORIGIN, "that form is out of date; load its page and try again")
    return Form(fields, origin.startswith("https:"))


def _own_origin(request: Request) -> str:
    """A page that rebinds its name to this address is same-origin, but is neither on loopback nor on https."""
    try:
        origin = _SAFE_ORIGIN.validate_python(request.headers.get("origin", ""))
    except ValidationError:
        raise Refusal(Cause.OTHER_ORIGIN, "open the console over https, or on localhost") from None
    # A proxy may rewrite Host, so the browser's own word comes first. Another port of this host is `same-site`.
    site = request.headers.get("sec-fetch-site")
    if not (site == "same-origin" if site else origin.partition("://")[2] == request.headers.get("host")):
        raise Refusal(Cause.OTHER_ORIGIN, "that form came from another site")
    return origin
