"""The step-ups that take a code. Neither needs the detector."""

from dataclasses import replace

from ...common.clock import SECOND
from ...common.errors import Cause, Refusal
from ..parts import Parts
from ..rule.terms import Trust
from ..state.records import Session, Subject
from ..state.writer import Write
from ..tables import codes
from .admission import Admitted, fingerprint_of, live_session
from .codes import Asker, CodeKind, code_invalid, void_codes
from .renewal import judged_session
from .standing import StepUp, step_up
from .trust import trust_of

APPROVAL_SECONDS = 600


async def enrol_with_code(parts: Parts, request: Admitted) -> Session:
    async with parts.writer.write("browser") as write:
        session = replace(
            live_session(parts, write.state, request.browser_id),
            browser_name=request.browser_name,
            fingerprint=request.shown.digest,
            judged=True,
        )
        subject = write.state.subjects[session.subject]
        await parts.codes.redeem(write, CodeKind.ENROLMENT, subject.id, request.message.code)
        step_up(write, subject, session, request.shown, StepUp.ENROLMENT_CODE, parts.runtime.metrics)
        write.put(session)
    return session


async def request_approval(parts: Parts, request: Admitted) -> tuple[Session, str]:
    await judged_session(parts, request)
    async with parts.writer.write("browser") as write:
        session = live_session(parts, write.state, request.browser_id)
        # A session has one request at a time, and an ended session has none.
        keep = [
            "",
            *(other.id for other in write.state.sessions_of(session.subject) if other.id != session.id),
        ]
        await void_codes(write, session.subject, codes.c.session_id.not_in(keep))
        expire_ms = write.now + APPROVAL_SECONDS * SECOND
        asker = Asker(session.id, request.shown.capture)
        code = await parts.codes.issue(write, CodeKind.APPROVAL, session.subject, expire_ms, asker)
        write.audit("request_approval", write.state.subjects[session.subject], session_id=session.id)
    return session, code


async def approve_from_browser(parts: Parts, request: Admitted) -> Session:
    """Takes the approver's key, so that a copied cookie cannot enrol its thief."""
    await judged_session(parts, request)
    async with parts.writer.write("browser") as write:
        approver = live_session(parts, write.state, request.browser_id)
        trust, _ = trust_of(approver, write.state.browsers_of(approver.subject))
        if trust is not Trust.TRUSTED or approver.fingerprint != request.shown.digest:
            raise Refusal(Cause.NOT_TRUSTED, "only a trusted browser can approve another")
        subject = write.state.subjects[approver.subject]
        write.audit("approve", subject, browser_id=approver.browser_id, session_id=approver.id)
        await approve(parts, write, subject, request.message.code)
    return approver


async def approve(parts: Parts, write: Write, subject: Subject, code: str) -> None:
    asker = await parts.codes.redeem(write, CodeKind.APPROVAL, subject.id, code)
    session = write.state.sessions.get(asker.session_id)
    if session is None or not parts.lifetimes.is_live(session, write.now):
        raise code_invalid()
    shown = fingerprint_of(parts.secret, asker.capture)
    step_up(write, subject, session, shown, StepUp.APPROVAL, parts.runtime.metrics)
    # What was approved is the fingerprint that asked. If the session has shown another since, it is judged anew.
    write.put(replace(session, judged=session.fingerprint == shown.digest))
