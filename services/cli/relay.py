"""Mounts collectors that run elsewhere on the demo's origin, as a deployment's own proxy would."""

from collections import deque
from collections.abc import Sequence

import httpx
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

_HOP_BY_HOP = frozenset({"host", "connection", "keep-alive", "transfer-encoding", "x-forwarded-for", "server", "date"})


class CollectorRelay:
    def __init__(self, transport: httpx.AsyncHTTPTransport, urls: Sequence[str]) -> None:
        self._transport = transport
        self._urls = deque(urls)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        self._urls.rotate()
        headers = [(name, value) for name, value in request.headers.raw if name.decode() not in _HOP_BY_HOP]
        forwarded = httpx.Request(
            request.method,
            httpx.URL(self._urls[0]).copy_with(raw_path=scope["raw_path"]),
            headers=[*headers, (b"x-forwarded-for", scope["client"][0].encode())],
            content=await request.body(),
            extensions={"timeout": httpx.Timeout(15).as_dict()},
        )
        try:
            reply = await self._transport.handle_async_request(forwarded)
            response = Response(b"".join([part async for part in reply.aiter_raw()]), reply.status_code)
            response.raw_headers = [pair for pair in reply.headers.raw if pair[0].decode().lower() not in _HOP_BY_HOP]
        except httpx.TransportError:
            response = JSONResponse({"error": "unavailable", "message": "the collector did not answer"}, 503)
        await response(scope, receive, send)
