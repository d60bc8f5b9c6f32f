"""Handles the topic `verdicts`."""

from collections.abc import Sequence

from ..common.errors import Cause, Refusal
from ..v1.events_pb2 import Verdict
from .parts import Parts
from .sessions.standing import pass_verdict


async def read_verdict(value: bytes) -> Verdict:
    verdict = Verdict.FromString(value)
    if not (verdict.pseudonym and verdict.comparison.browser_id):
        raise Refusal(Cause.INVALID_ARGUMENT, "not a verdict: it names no subject or no browser")
    return verdict


async def apply_verdicts(parts: Parts, verdicts: Sequence[Verdict]) -> None:
    """One that comes again finds its browser already lowered, or stepped up since, and changes nothing."""
    distinct = {(one.pseudonym, one.comparison.browser_id, one.step_up_revision): one for one in reversed(verdicts)}
    async with parts.writer.write("detector") as write:
        for (pseudonym, browser_id, step_up_revision), verdict in distinct.items():
            subject = write.state.subjects_by_pseudonym.get(pseudonym)
            browser = write.state.browsers_of(subject.id).get(browser_id) if subject else None
            if subject and browser and browser.step_up_revision == step_up_revision and not browser.verdict:
                pass_verdict(write, subject, browser, verdict.comparison, parts.runtime.metrics)
