"""Reads the body of an HTTP request, within limits."""

import asyncio
from contextlib import suppress

from starlette.types import Receive

from .errors import Cause, Refusal

_BODY_SECONDS = 15


async def read_body(receive: Receive, most: int) -> bytes | None:
    """None as soon as it is over `most` bytes."""
    body = bytearray()
    with suppress(TimeoutError):
        async with asyncio.timeout(_BODY_SECONDS):
            while (message := await receive())["type"] == "http.request":
                body += message.get("body", b"")
                if len(body) > most:
                    return None
                if not message.get("more_body"):
                    return bytes(body)
    raise Refusal(Cause.INVALID_ARGUMENT, "the body did not arrive")
