import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from kenward.common.errors import BadInput
from kenward.common.migrations import migrate
from kenward.detector import tables as detector
from kenward.learning import registry
from kenward.policy import tables as policy
from kenward.trainer import tables as trainer


async def test_the_migrations_make_the_tables_that_the_services_use(kenward):
    def differences(connection):
        return compare_metadata(
            MigrationContext.configure(
                connection, opts={"include_name": lambda name, *_: "_week_" not in (name or "")}
            ),
            [policy.metadata, detector.metadata, trainer.metadata, registry.metadata],
        )

    async with kenward.database.read() as connection:
        assert await connection.run_sync(differences) == []


async def test_a_later_versions_database_is_refused(kenward):
    async with kenward.database.write() as connection:
        await connection.execute(sa.text("UPDATE alembic_version SET version_num = '999'"))
    with pytest.raises(BadInput, match="a later Kenward"):
        await migrate(kenward.database)
