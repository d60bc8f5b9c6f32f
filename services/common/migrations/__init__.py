"""The schema of every service, as Alembic migrations."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from ..errors import BadInput
from ..store import Database


async def migrate(database: Database) -> str:
    """Brings the schema up to date in one transaction, and gives its version. Two at once take turns."""
    async with database.write() as connection:
        await database.take_turn(connection, "migrate")
        return await connection.run_sync(_upgrade)


async def require_schema(database: Database) -> None:
    async with database.read() as connection:
        if await connection.run_sync(_version) != _scripts().get_current_head():
            raise BadInput("the database's schema is missing or out of date; run `kenward migrate`")


def _scripts() -> ScriptDirectory:
    return ScriptDirectory(Path(__file__).parent)


def _version(connection: Connection) -> str | None:
    version = MigrationContext.configure(connection).get_current_revision()
    if version and version not in {script.revision for script in _scripts().walk_revisions()}:
        raise BadInput(f"the database was written by a later Kenward than this one (schema {version})")
    return version


def _upgrade(connection: Connection) -> str:
    _version(connection)
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", _scripts().dir.replace("%", "%%"))
    command.upgrade(config, "head")
    return _version(connection) or ""
