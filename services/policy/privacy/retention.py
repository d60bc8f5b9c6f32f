"""Removes what the policy service keeps for days or longer. Any number of replicas may do it at once."""

import sqlalchemy as sa

from ...common.clock import DAY
from ..audit.chain import ChainKey
from ..audit.retention import expire_audit
from ..parts import Parts
from ..sessions.standing import forget_browser
from ..tables import audit_records, browsers, policies, sessions, subjects
from .erasure import erase_subject

_AT_ONCE = 500


async def enforce_retention(parts: Parts, chain_key: ChainKey) -> None:
    settings, now = parts.runtime.settings, parts.runtime.clock()
    audit_ms = now - settings.audit_days * DAY
    await expire_audit(parts.database, chain_key, audit_ms)
    # The oldest records that remain were decided under the last policy from before them.
    older = policies.alias().c
    in_force = sa.select(sa.func.max(older.revision)).where(older.time_ms < audit_ms - 7 * DAY).scalar_subquery()
    # Without the last one from the policy file, the next start would take that file for changed, and apply it.
    from_file = sa.select(sa.func.coalesce(sa.func.max(older.revision), 0)).where(older.from_file).scalar_subquery()
    await parts.database.delete(policies, policies.c.revision < in_force, policies.c.revision != from_file)
    await _forget_browsers(parts, now - settings.browser_days * DAY)
    await _forget_subjects(parts)


async def _forget_browsers(parts: Parts, cutoff_ms: int) -> None:
    idle = ~sa.exists().where(sessions.c.subject == browsers.c.subject, sessions.c.browser_id == browsers.c.id)
    unseen = sa.select(browsers.c.subject, browsers.c.id).where(browsers.c.seen_ms < cutoff_ms, idle).limit(_AT_ONCE)
    while rows := await parts.database.rows(unseen):
        async with parts.writer.write("kenward") as write:
            for name, browser_id in rows:
                if (browser := write.state.browsers_of(name).get(browser_id)) and browser.seen_ms < cutoff_ms:
                    forget_browser(write, write.state.subjects[name], browser)


async def _forget_subjects(parts: Parts) -> None:
    """A login is enough to make a subject. One with no grant goes once its last audit record has."""
    recorded = sa.exists().where(audit_records.c.pseudonym == subjects.c.pseudonym)
    no_grant = sa.cast(subjects.c.grants, sa.Text) == "{}"
    for (name,) in await parts.database.rows(sa.select(subjects.c.id).where(no_grant, ~subjects.c.revoked, ~recorded)):
        async with parts.writer.write("kenward") as write:
            state, subject = write.state, write.state.subjects.get(name)
            if subject and not (
                subject.grants or subject.revoked or state.browsers_of(name) or state.sessions_of(name)
            ):
                await erase_subject(write, subject)
