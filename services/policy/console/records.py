"""The pages that read the audit log: decisions, changes, and one record."""

import re
from dataclasses import replace
from datetime import UTC, datetime

from starlette.responses import RedirectResponse, Response

from ...common.clock import SECOND
from ...common.errors import Cause, Refusal
from ...v1.admin_pb2 import GetPolicyRequest
from ..api.arguments import invalid
from ..audit.lookup import Entry, Place, Search
from ..rule.terms import Effect, Reason
from .evidence import grounds_of
from .pages import ROWS, Asked, Page

_STEPS = 200


async def decisions(asked: Asked) -> Page | Response:
    if asked.text("id"):
        return RedirectResponse(f"record?id={(await _find(asked)).id}", 303)
    effect, reason, resource = asked.text("effect"), asked.text("reason"), (asked.text("type"), asked.text("resource"))
    if effect not in ("", *Effect.__members__) or reason not in ("", *Reason):
        raise invalid("choose an effect and a reason from their lists")
    if resource[1] and not resource[0]:
        return Page("decisions", entries=[], rest=None, problem="Give the resource's type as well as its id.")
    search = Search(
        changes=False,
        effect=Effect[effect] if effect else None,
        reason=Reason(reason) if reason else None,
        resource=resource if resource[0] else None,
    )
    return await _results(asked, "decisions", search)


async def changes(asked: Asked) -> Page:
    # The empty pseudonym leaves out the subjects' own sessions, which are most of the log.
    return await _results(asked, "changes", Search(changes=True, pseudonym="" if asked.text("general") else None))


async def record(asked: Asked) -> Page:
    entry = await _find(asked)
    actor = (await asked.actors.names([entry]))[entry.record.actor]
    if entry.record.HasField("change"):
        first = asked.number("step")
        return Page("change", entry=entry, actor=actor, first=first, last=first + _STEPS)
    return Page("decision", entry=entry, actor=actor, grounds=await grounds_of(asked.parts.audit, entry))


async def policy(asked: Asked) -> Page:
    found = await asked.admin.get_policy(GetPolicyRequest(revision=asked.number("revision")), asked.caller)
    return Page("policy", policy=found, current=asked.state.policy_version.revision)


async def _find(asked: Asked) -> Entry:
    if (entry := await asked.parts.audit.find(asked.text("id"))) is None:
        raise Refusal(Cause.NOT_FOUND, "no record has that id; a new decision takes a moment to reach the log")
    return entry


async def _results(asked: Asked, template: str, search: Search) -> Page:
    search = replace(search, since_ms=_time(asked, "since"), before=_before(asked))
    if name := asked.text("subject"):
        if (subject := asked.state.subjects.get(name)) is None:
            return Page(template, entries=[], rest=None, problem="No subject has that name.")
        search = replace(search, pseudonym=subject.pseudonym)
    entries, rest = await asked.parts.audit.page(search, ROWS)
    actors = await asked.actors.names(entries if search.changes else ())
    return Page(template, entries=entries, rest=rest, actors=actors, problem="")


def _before(asked: Asked) -> Place | None:
    if text := asked.text("before"):
        if not (place := re.fullmatch(r"([0-9]{1,14})\.([0-9a-z]{1,64})\.([0-9]{1,18})", text)):
            raise invalid("that is not a page of this search")
        return Place(int(place[1]), place[2], int(place[3]))
    until = _time(asked, "until")
    return None if until is None else Place(until, "", 0)


def _time(asked: Asked, field: str) -> int | None:
    if not (text := asked.text(field)):
        return None
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise invalid(f"{field} is not a time such as 2027-01-31T09:30") from None
    return int(time.replace(tzinfo=time.tzinfo or UTC).timestamp() * SECOND)
