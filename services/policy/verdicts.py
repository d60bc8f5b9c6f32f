"""Handles the topic `verdicts`."""

from collections.abc import Sequence

from ..common.errors import Cause, Refusal
from ..common.verdicts import is_id
from ..v1.events_pb2 import Verdict
from .parts import Parts
from .sessions.standing import lowering, pass_verdict
from .state.memory import State
from .state.records import Subject


async def read_verdict(value: bytes) -> Verdict:
    verdict = Verdict.FromString(value)
    if not (is_id(verdict.pseudonym) and is_id(verdict.browser_id or verdict.browser_tag)):
        raise Refusal(Cause.INVALID_ARGUMENT, "not a verdict: it names no subject or no browser")
    return verdict


async def apply_verdicts(parts: Parts, verdicts: Sequence[Verdict]) -> None:
    """One that comes again finds its browser already lowered, or stepped up since, and changes nothing."""
    policy = (await parts.replica.sync()).policy
    if not (verdicts := [one for one in verdicts if lowering(policy, one.assessment)]):
        return
    async with parts.writer.write("detector") as write:
        lowered = set()
        for verdict in verdicts:
            subject = write.state.subjects_by_pseudonym.get(verdict.pseudonym)
            browser_id = subject and _stands_against(parts, write.state, subject, verdict)
            if subject and browser_id and (subject.id, browser_id) not in lowered:
                lowered.add((subject.id, browser_id))
                session = write.state.sessions_by_browser.get(browser_id)
                name = session.browser_name if session else "Unknown browser"
                pass_verdict(write, subject, browser_id, name, verdict.assessment, parts.runtime.metrics)


def _stands_against(parts: Parts, state: State, subject: Subject, verdict: Verdict) -> str | None:
    """The browser, unless it has stepped up since what the verdict is about."""
    stepped_up = {key: browser.step_up_revision for key, browser in state.browsers_of(subject.id).items()}
    if verdict.browser_id:
        return verdict.browser_id if stepped_up.get(verdict.browser_id, 0) == verdict.step_up_revision else None
    for key in (*stepped_up, *(session.browser_id for session in state.sessions_of(subject.id))):
        if parts.sealer.browser_tag(subject.salt, key) == verdict.browser_tag:
            return key if stepped_up.get(key, 0) <= verdict.revision else None
    return None
