"""Makes administration calls with KENWARD_ADMIN_KEY."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ..common.errors import Cause, Refusal

if TYPE_CHECKING:
    from ..client import AsyncAdminClient

T = TypeVar("T")


def call_admin(data_dir: Path | None, call: "Callable[[AsyncAdminClient], Awaitable[T]]", seconds: float = 5) -> T:
    import asyncio

    from ..client import KenwardError
    from ..common.settings import load_settings
    from .clients import admin_client

    async def run() -> T:
        async with admin_client(load_settings(data_dir), seconds) as admin:
            return await call(admin)

    try:
        return asyncio.run(run())
    except KenwardError as error:
        cause = Cause(error.cause) if error.cause in set(Cause) else Cause.UNAVAILABLE
        raise Refusal(cause, str(error)) from None
