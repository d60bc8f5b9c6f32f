"""Serves the agent, and the page on which a browser is enrolled."""

import gzip
from importlib.resources import files

import orjson
from starlette.requests import Request
from starlette.responses import Response

from ..common.errors import BadInput
from ..common.proofs import digest
from ..common.settings import Settings

_AGENT, _WATCHING_AGENT = "static/agent.js", "static/agent-watching.js"
# By their names under /kenward/.
ASSETS = {
    "agent.js": (_AGENT, "text/javascript"),
    "step-up": ("pages/step-up.html", "text/html"),
    "step-up.js": ("pages/step-up.js", "text/javascript"),
    "pages.css": ("pages/pages.css", "text/css"),
}


class Asset:
    def __init__(self, path: str, media_type: str, settings: Settings) -> None:
        try:
            watching = path == _AGENT and settings.behaviour != "never"
            self._plain = files(__package__).joinpath(_WATCHING_AGENT if watching else path).read_bytes()
        except FileNotFoundError:
            raise BadInput("the agent is not built in this checkout; run `make install`") from None
        if path == _AGENT:
            told = orjson.dumps({"fingerprints": settings.fingerprints, "behaviour": settings.behaviour})
            self._plain = b"((kenwardSettings)=>{%b})(%b);\n" % (self._plain, told)
        self._compressed = gzip.compress(self._plain)
        self._media_type = media_type
        self._headers = {
            "etag": f'W/"{digest(self._plain)}"',
            "cache-control": "max-age=300",
            "vary": "accept-encoding",
            "x-content-type-options": "nosniff",
            "content-security-policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
            "referrer-policy": "same-origin",
        }

    def response(self, request: Request) -> Response:
        if request.headers.get("if-none-match") == self._headers["etag"]:
            return Response(status_code=304, headers=self._headers)
        if "gzip" in request.headers.get("accept-encoding", ""):
            headers = self._headers | {"content-encoding": "gzip"}
            return Response(self._compressed, headers=headers, media_type=self._media_type)
        return Response(self._plain, headers=self._headers, media_type=self._media_type)
