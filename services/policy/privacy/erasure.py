"""Erases a subject from the policy service, and tells the others to."""

import orjson
import sqlalchemy as sa

from ..sessions.one_time import LOGIN_MEMORY_MS, ended_login, spend
from ..state import entries
from ..state.entries import Entry
from ..state.records import Activity, Browser, Erasure, Record, Session, Subject
from ..state.writer import Write
from ..tables import announcements, browsers, change_log, codes, dead_letters, sessions, subjects


async def erase_subject(write: Write, subject: Subject) -> None:
    """Its log entry names only the pseudonym, so the rows are deleted here and not through `write.remove`."""
    for session in write.state.sessions_of(subject.id):
        login = ended_login(session.app, subject.id, session.login_id)
        await spend(write.database, write.connection, login, write.now + LOGIN_MEMORY_MS)
    for column in (subjects.c.id, browsers.c.subject, sessions.c.subject, codes.c.subject):
        await write.connection.execute(sa.delete(column.table).where(column == subject.id))
    for column in (announcements.c.key, dead_letters.c.key):
        await write.connection.execute(sa.delete(column.table).where(column == subject.pseudonym))
    erasure = Erasure(subject.pseudonym, write.now)
    await _rewrite_change_log(write, subject, erasure)
    write.put(erasure)
    write.announce(subject, "").subject_erased.SetInParent()
    write.audit("erase_subject", subject)


async def _rewrite_change_log(write: Write, subject: Subject, erasure: Erasure) -> None:
    """The erasure takes the place of the subject's entries, so a replica that is behind never misses a revocation."""
    named = write.database.holds(change_log.c.entries, orjson.dumps(subject.id))
    for row in await write.connection.execute(sa.select(change_log.c.revision, change_log.c.entries).where(named)):
        logged = entries.decode(row.entries)
        if len(kept := [one for one in logged if _subject_of(one.record) != subject.id]) < len(logged):
            rewritten = entries.encode([Entry(erasure, removed=False), *kept])
            await write.connection.execute(
                sa.update(change_log).where(change_log.c.revision == row.revision).values(entries=rewritten)
            )


def _subject_of(record: Record) -> str | None:
    if isinstance(record, Browser | Session | Activity):
        return record.subject
    return record.id if isinstance(record, Subject) else None
