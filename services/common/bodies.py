"""Reads the body of an HTTP request, within limits."""

import asyncio

from starlette.requests import ClientDisconnect, Request

from .errors import Cause, Refusal

_BODY_SECONDS = 15


async def read_body(request: Request, most: int) -> bytes | None:
    """None as soon as it is over `most` bytes."""
    body = bytearray()
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > most:
                    return None
    except (TimeoutError, ClientDisconnect):
        raise Refusal(Cause.INVALID_ARGUMENT, "the body did not arrive") from None
    return bytes(body)
