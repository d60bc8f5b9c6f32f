"""Searches every table of a database, whatever its schema."""

import sqlalchemy as sa


async def everything(database):
    """Each table's cells, as one run of bytes."""
    schema = sa.MetaData()
    async with database.read() as connection:
        await connection.run_sync(schema.reflect)
    found = {}
    for name, table in schema.tables.items():
        if "_week_" not in name:
            cells = (cell for row in await database.rows(sa.select(table)) for cell in row)
            found[name] = b" ".join(cell if isinstance(cell, bytes) else str(cell).encode() for cell in cells)
    return found


async def tables_holding(database, *values):
    return {
        name for name, cells in (await everything(database)).items() if any(one.encode() in cells for one in values)
    }
