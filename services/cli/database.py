"""Opens the database for a command that reads it directly."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ..common.errors import BadInput

if TYPE_CHECKING:
    from ..common.settings import Settings
    from ..common.store import Database

T = TypeVar("T")


def with_database(
    data_dir: Path | None,
    work: "Callable[[Database, Settings], Awaitable[T]]",
    prepare: "Callable[[Database], Awaitable[object]] | None" = None,
) -> T:
    """Unless `prepare` sees to the schema, it must be this version's."""
    import asyncio

    from ..common.engines import SQLITE_FILE
    from ..common.migrations import require_schema
    from ..common.settings import load_settings
    from ..common.store import open_database

    settings = load_settings(data_dir)
    if not (settings.database_url or (settings.data_dir / SQLITE_FILE).exists()):
        raise BadInput(f"{settings.data_dir / SQLITE_FILE} does not exist; say where the data is with --data-dir")

    async def run() -> T:
        async with open_database(settings, statement_seconds=None) as database:
            await (prepare or require_schema)(database)
            return await work(database, settings)

    return asyncio.run(run())
