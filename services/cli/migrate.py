"""`kenward migrate`."""

from .options import DataDir, Json, show


def migrate(data_dir: DataDir = None, as_json: Json = False) -> None:
    """Apply the database's schema, create the Kafka topics and set their retention. It is safe to run again."""
    import asyncio
    import os

    from ..common import migrations
    from ..common.kafka.topics import align_retention, create_topics
    from ..common.logs import configure_logs
    from ..common.settings import load_settings
    from ..common.store import open_database

    settings = load_settings(data_dir)
    if not settings.database_url:
        settings.reveal("secret")  # fails before a database is made in what may be the wrong directory

    async def run() -> dict[str, object]:
        async with open_database(settings, statement_seconds=None) as database:
            # Services wait for the schema, so they find the topics there too.
            created = await create_topics(settings) if settings.kafka_servers else []
            changed = await align_retention(settings) if settings.kafka_servers else []
            return {"schema": await migrations.migrate(database), "topics_created": created, "topics_changed": changed}

    os.umask(0o077)
    configure_logs("critical")
    show(asyncio.run(run()), as_json)
