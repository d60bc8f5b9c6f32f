"""Envoy's ext_authz."""

from ...common.callers import Caller, Scope
from ...common.rpc_server import rpc
from ...v1.envoy_pb2 import EnvoyServiceCheckRequest as Request
from ...v1.envoy_pb2 import EnvoyServiceCheckResponse as Response
from .gate import Gate, Proxied

_OK, _PERMISSION_DENIED, _OVERWRITE = 0, 7, 2


class EnvoyApi:
    also_served_as = "envoy.service.auth.v3.Authorization"

    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    @rpc(Scope.PROXY, max_bytes=2_000_000)
    async def check(self, request: Request, caller: Caller) -> Response:
        http, peer = request.attributes.request.http, request.attributes.source.address.socket_address.address
        headers = dict(http.headers) | {"host": http.headers.get(":authority", "")}

        async def body() -> bytes | None:
            return None if headers.get("x-envoy-auth-partial-body") == "true" else http.raw_body

        hops = [headers["x-forwarded-for"]] if "x-forwarded-for" in headers else []
        page = await self._gate.answer(caller, Proxied(http.method, http.path, headers, peer, hops, body))
        to_set = [
            Response.SetHeader(header=Response.Header(key=name.lower(), value=value), append_action=_OVERWRITE)
            for name, value in page.headers.items()
        ]
        if page.status == 200:
            return Response(status=Response.Status(code=_OK), ok_response=Response.Allowed(headers=to_set))
        denied = Response.Denied(status=Response.Status(code=page.status), headers=to_set, body=page.body)
        return Response(status=Response.Status(code=_PERMISSION_DENIED), denied_response=denied)
