"""Puts one collector together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ..common.rpc_client import connect
from ..common.runtime import Runtime
from .app import Collector

_POLICY_SECONDS = 5


@asynccontextmanager
async def run_collector(runtime: Runtime) -> AsyncIterator[Collector]:
    """Yields the ASGI app, for the caller to serve."""
    settings = runtime.settings
    async with connect(
        settings, "policy", settings.policy_address, settings.reveal("collector_key"), _POLICY_SECONDS
    ) as policy:
        yield Collector(runtime, policy)
