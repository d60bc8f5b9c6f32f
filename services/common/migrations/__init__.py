"""The schema of every service, as Alembic migrations."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection

from ..errors import BadInput
from ..store import Database


async def migrate(database: Database) -> None:
    """Brings the schema up to date in one transaction."""
    async with database.write() as connection:
        await connection.run_sync(_upgrade)


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


def _upgrade(connection: Connection) -> None:
    config = _config()
    config.attributes["connection"] = connection
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise BadInput(f"the database was written by a later Kenward than this one: {error}") from None
