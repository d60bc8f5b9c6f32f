"""Serves the agent."""

import gzip
from importlib.resources import files

from starlette.requests import Request
from starlette.responses import Response

from ..common.errors import BadInput
from ..common.proofs import digest


class AgentScript:
    def __init__(self) -> None:
        try:
            self._plain = files(__package__).joinpath("static/agent.js").read_bytes()
        except FileNotFoundError:
            raise BadInput("the agent is not built in this checkout; run `make install`") from None
        self._compressed = gzip.compress(self._plain)
        self._headers = {
            "etag": f'W/"{digest(self._plain)}"',
            "cache-control": "max-age=300",
            "vary": "accept-encoding",
            "x-content-type-options": "nosniff",
        }

    def response(self, request: Request) -> Response:
        if request.headers.get("if-none-match") == self._headers["etag"]:
            return Response(status_code=304, headers=self._headers)
        if "gzip" in request.headers.get("accept-encoding", ""):
            headers = self._headers | {"content-encoding": "gzip"}
            return Response(self._compressed, headers=headers, media_type="text/javascript")
        return Response(self._plain, headers=self._headers, media_type="text/javascript")
