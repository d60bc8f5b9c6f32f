"""The pages about subjects, their browsers and their codes."""

import sqlalchemy as sa

from ...v1.admin_pb2 import GetSubjectRequest
from ...v1.behaviour_pb2 import GetProfileRequest
from ...v1.types_pb2 import Session
from .. import tables
from ..api.views import is_covered, session_view
from ..tables import codes
from .pages import ROWS, Asked, Page


async def subjects(asked: Asked) -> Page:
    column, state = tables.subjects.c.id, asked.state
    query = sa.select(column).where(column >= asked.name("from")).order_by(column).limit(ROWS + 1)
    names = [row.id for row in await asked.parts.database.rows(query)]
    rows = [
        (state.subjects[name], is_covered(state, name), list(state.browsers_of(name).values()))
        for name in names[:ROWS]
        if name in state.subjects
    ]
    return Page("subjects", rows=rows, following=names[ROWS:])


async def subject(asked: Asked) -> Page:
    """Each panel is a template of its own, in subject.html."""
    name, identities = asked.name("name"), asked.state.policy.identities
    found = await asked.admin.get_subject(GetSubjectRequest(subject=name), asked.caller)
    return Page(
        "subject",
        name=name,
        subject=found,
        defaults={
            one.identity: identities[one.identity].clearance.text for one in found.grants if one.identity in identities
        },
        waiting=await _waiting(asked, codes.c.subject == name),
    )


async def behaviour(asked: Asked) -> Page:
    """A page of its own, so that a subject's can be used while the detector is down."""
    reply = await asked.behaviour.get_profile(GetProfileRequest(subject=asked.name("name")), asked.caller)
    return Page("behaviour", name=asked.name("name"), profile=reply.profile)


async def enrolments(asked: Asked) -> Page:
    unused = codes.c.session_id == "", codes.c.expire_ms > asked.parts.runtime.clock()
    query = sa.select(codes.c.subject, sa.func.count(), sa.func.max(codes.c.expire_ms))
    query = query.where(codes.c.subject >= asked.name("from"), *unused).group_by(codes.c.subject)
    issued = await asked.parts.database.rows(query.order_by(codes.c.subject).limit(ROWS + 1))
    return Page("enrolments", waiting=await _waiting(asked), issued=issued[:ROWS], following=issued[ROWS:], most=ROWS)


async def _waiting(asked: Asked, *conditions: sa.ColumnElement[bool]) -> list[tuple[str, Session, int]]:
    """The sessions that show an approval code, newest first: the subject, the session and when the code runs out."""
    now = asked.parts.runtime.clock()
    query = sa.select(codes.c.session_id, codes.c.expire_ms).where(codes.c.session_id != "", codes.c.expire_ms > now)
    rows = await asked.parts.database.rows(query.where(*conditions).order_by(codes.c.expire_ms.desc()).limit(ROWS))
    return [
        (session.subject, session_view(asked.state, session), expire_ms)
        for session_id, expire_ms in rows
        if (session := asked.state.sessions.get(session_id)) and asked.parts.lifetimes.is_live(session, now)
    ]
