"""One channel to the policy service: the key, deadlines, reconnection and errors."""

import re
from functools import cached_property
from typing import Self, TypeVar

import grpc

from .channels import hosts_of, is_loopback, open_channel
from .errors import KenwardError

Request = TypeVar("Request")
Response = TypeVar("Response")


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
        if credentials is None and not insecure and not all(map(is_loopback, hosts_of(address))):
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
        return open_channel(self._address, self._credentials)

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
