"""Handles the topic `verdicts`."""

from collections.abc import Sequence

from ..common.errors import Cause, Refusal
from ..common.verdicts import is_id
from ..v1.events_pb2 import Verdict
from .parts import Parts
from .sessions.standing import lowering, pass_verdict


async def read_verdict(value: bytes) -> Verdict:
    verdict = Verdict.FromString(value)
    if not (is_id(verdict.pseudonym) and is_id(verdict.browser_id)):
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
            if subject is None:
                continue
            browser = write.state.browsers_of(subject.id).get(verdict.browser_id)
            key = subject.id, verdict.browser_id
            if (browser.step_up_revision if browser else 0) == verdict.step_up_revision and key not in lowered:
                lowered.add(key)
                session = write.state.sessions_by_browser.get(verdict.browser_id)
                name = session.browser_name if session else "Unknown browser"
                pass_verdict(write, subject, verdict.browser_id, name, verdict.assessment, parts.runtime.metrics)
