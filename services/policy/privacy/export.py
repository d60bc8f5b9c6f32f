"""Where the policy service holds data about a subject."""

from functools import partial

import sqlalchemy as sa

from ...common.exporting import Page, Source, datum, read_token, rows_of, write_token
from ..audit.lookup import Place, Search
from ..parts import Parts
from ..state.records import Subject
from ..tables import browsers, codes, dead_letters, sessions, subjects

# So many of the longest records still fit one gRPC message.
_RECORDS = 100


def sources(parts: Parts, subject: Subject) -> list[Source]:
    """Salts and the hashes of codes are Kenward's secrets, and say nothing of the subject."""

    async def account(token: str) -> Page:
        own = {name: getattr(subject, name) for name in ("id", "pseudonym", "grants", "revoked")}
        pending = sa.select(codes.c.session_id, codes.c.capture, codes.c.expire_ms).filter_by(subject=subject.id)
        rows = await parts.database.rows(pending)
        return [datum(subjects.name, own), *(datum(codes.name, row._asdict()) for row in rows)], ""

    return [
        account,
        *(rows_of(parts.database, table, table.c.subject == subject.id) for table in (browsers, sessions)),
        rows_of(parts.database, dead_letters, dead_letters.c.key == subject.pseudonym, limit=1),
        partial(_audit_records, parts, subject),
    ]


async def _audit_records(parts: Parts, subject: Subject, token: str) -> Page:
    search = Search(pseudonym=subject.pseudonym, before=read_token(Place, token) if token else None)
    found = await parts.audit.search(search, _RECORDS)
    more = write_token(*found[-1].place) if len(found) == _RECORDS else ""
    return [datum("audit_records", entry.as_json()) for entry in found], more
