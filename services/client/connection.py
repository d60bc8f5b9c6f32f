"""One channel to the policy service: the key, deadlines, reconnection and errors."""

import ipaddress
import re
from functools import cached_property
from typing import Self, TypeVar

import grpc

from .errors import KenwardError

Request = TypeVar("Request")
Response = TypeVar("Response")

_OPTIONS = (
    # gRPC's own backoff grows to two minutes, for which the app would stay closed after an outage.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    ("grpc.lb_policy_name", "round_robin"),
    # An `http_proxy` variable would carry even a loopback call, and its key, off the machine.
    ("grpc.enable_http_proxy", 0),
)


def is_loopback(address: str) -> bool:
    """Whether every endpoint of a gRPC target is on this machine. No name but `localhost` is believed."""
    if address.startswith(("unix:", "unix-abstract:")):
        return True
    listed = address.startswith(("ipv4:", "ipv6:"))
    endpoints = address[5:].split(",") if listed else [address.removeprefix("dns:///")]
    return all(_is_loopback_host(re.sub(r":\d+$", "", endpoint).strip("[]")) for endpoint in endpoints)


def _is_loopback_host(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class AsyncConnection:
    """Connects at the first call, so it can be built before the event loop runs."""

    def __init__(
        self,
        address: str,
        api_key: str,
        *,
        timeout: float = 5.0,
        credentials: grpc.ChannelCredentials | None = None,
        insecure: bool = False,
    ) -> None:
        if not re.fullmatch(r"[!-~]+", api_key):
            raise KenwardError("api_key_malformed", "the API key is empty, or has spaces or other stray text")
        if credentials is None and not insecure and not is_loopback(address):
            raise KenwardError(
                "insecure_address",
                f"{address} is not loopback, so the API key would travel in clear; "
                "pass TLS credentials, or insecure=True on a network that you trust",
            )
        self._address = address
        self._metadata = (("authorization", f"Bearer {api_key}"),)
        self._timeout = timeout
        self._credentials = credentials

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._channel.close()

    @cached_property
    def _channel(self) -> grpc.aio.Channel:
        if self._credentials is None:
            return grpc.aio.insecure_channel(self._address, _OPTIONS)
        return grpc.aio.secure_channel(self._address, self._credentials, _OPTIONS)

    async def _call(self, method: "grpc.aio.UnaryUnaryMultiCallable[Request, Response]", request: Request) -> Response:
        """Waits for a connection within the deadline, which rides out a restart. It never sends twice."""
        try:
            return await method(request, metadata=self._metadata, timeout=self._timeout, wait_for_ready=True)
        except grpc.aio.AioRpcError as error:
            raise self._explain(error) from error
        except grpc.aio.UsageError as error:
            raise KenwardError("client_closed", "this Kenward client has been closed") from error

    def _explain(self, error: grpc.aio.AioRpcError) -> KenwardError:
        code, details = error.code(), error.details() or ""
        if cause := (error.trailing_metadata() or grpc.aio.Metadata()).get("kenward-cause"):
            return KenwardError(str(cause), details or str(cause))
        if code is grpc.StatusCode.DEADLINE_EXCEEDED:
            return KenwardError("unavailable", f"Kenward at {self._address} did not answer within {self._timeout:g} s")
        return KenwardError(code.name.lower(), f"Kenward at {self._address}: {details or code.name}")
