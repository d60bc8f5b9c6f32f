"""Checks the database, and this machine's clock against its."""

from collections.abc import AsyncIterator

import sqlalchemy as sa

from ...common.clock import SECOND, Clock, system_clock
from ...common.engines import SQLITE_FILE
from ...common.errors import BadInput
from ...common.migrations import require_schema
from ...common.settings import Settings
from ...common.store import Database, open_database
from .findings import Finding, failed, from_error, ok, warning

_NOW = sa.text("SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint")
# A token's age is judged by another machine than stamped it, against `fresh` bounds of a few seconds.
_NOTICEABLE_MS, _HARMFUL_MS = SECOND, 5 * SECOND


async def check_database(settings: Settings, has_secret: bool, embedded: bool) -> AsyncIterator[Finding]:
    if not settings.database_url:
        if not embedded:
            return
        if not (path := settings.data_dir / SQLITE_FILE).exists():
            yield warning("database", f"{path} does not exist", "`kenward serve all` makes it; or give --data-dir")
            return
    async with open_database(settings) as database:
        if not database.is_sqlite:
            yield await check_clock(database, system_clock)
            if (await database.rows(sa.text("SHOW transaction_read_only")))[0][0] == "on":
                yield failed("database", "it is read-only", "point KENWARD_DATABASE_URL at the primary")
        await require_schema(database)
        yield ok("database", f"{'SQLite' if database.is_sqlite else 'PostgreSQL'} has this version's schema")
        if has_secret and settings.secret:
            from ...policy.root_secret import stored_secret

            try:
                await stored_secret(database, settings)
                yield ok("database", "KENWARD_SECRET is its own")
            except BadInput as error:
                yield from_error("database", error, "use the secret that was backed up with it")


async def check_clock(database: Database, clock: Clock) -> Finding:
    """The round trip counts in this machine's favour, so a slow link raises no alarm."""
    async with database.read() as connection:
        before, theirs, after = clock(), await connection.scalar(_NOW), clock()
    ahead_ms = max(before - theirs, 0) + min(after - theirs, 0)
    if abs(ahead_ms) < _NOTICEABLE_MS:
        return ok("clock", "within a second of the database's")
    message = f"{abs(ahead_ms) / SECOND:.1f} seconds {'ahead of' if ahead_ms > 0 else 'behind'} the database's"
    return (warning if abs(ahead_ms) < _HARMFUL_MS else failed)("clock", message, "run NTP on both machines")
