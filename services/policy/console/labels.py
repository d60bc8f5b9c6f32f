"""The page of stored labels."""

import sqlalchemy as sa

from .. import tables
from .pages import ROWS, Asked, Page


async def labels(asked: Asked) -> Page:
    """Removed ones are listed too: their resources are closed, and no app can label them again."""
    row, policy = tables.labels.c, asked.state.policy
    kind, first = asked.name("type"), asked.name("from")
    if kind:
        conditions = [row.type == kind, row.id >= first]
    else:
        conditions = [sa.tuple_(row.type, row.id) >= (asked.name("from_type"), first)]
    query = sa.select(tables.labels).where(*conditions).order_by(row.type, row.id).limit(ROWS + 1)
    unplaced = bool(first and not (kind or asked.text("from_type")))
    rows = [] if unplaced else await asked.parts.database.rows(query)
    types = {name for identity in policy.identities.values() for name in identity.permissions}
    return Page(
        "labels",
        rows=rows[:ROWS],
        following=rows[ROWS:],
        problem="Give a type as well as an id." if unplaced else "",
        types=sorted(types - set(policy.labels_from_app)),
        from_app=sorted(policy.labels_from_app),
        levels=list(policy.lattice.levels),
    )
