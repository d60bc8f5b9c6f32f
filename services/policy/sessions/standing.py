"""What raises and lowers a browser's standing: step-ups, accepted fingerprints and verdicts."""

from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from ...common.metrics import Metrics
from ...v1.detector_pb2 import Comparison
from ..state.records import Browser, Session, Subject
from ..state.writer import Write

MOST_BROWSERS = 32


class StepUp(StrEnum):
    STRONG_LOGIN = "strong_login"
    ENROLMENT_CODE = "enrolment_code"
    APPROVAL = "approval"


class Fingerprint(NamedTuple):
    capture: bytes
    digest: str


def step_up(
    write: Write, subject: Subject, session: Session, shown: Fingerprint, kind: StepUp, metrics: Metrics
) -> None:
    """The only way that a browser is enrolled, or cleared of a verdict."""
    _make_room(write, subject, session.browser_id)
    browser = Browser(
        subject.id,
        session.browser_id,
        session.browser_name,
        seen_ms=write.now,
        step_up=kind,
        step_up_revision=write.revision,
        step_up_ms=write.now,
    )
    accept_fingerprint(write, subject, browser, shown)
    write.audit("step_up", subject, kind=kind, browser_id=browser.id, session_id=session.id)
    metrics.step_ups.labels(kind).inc()


def accept_fingerprint(write: Write, subject: Subject, browser: Browser, shown: Fingerprint) -> None:
    write.put(replace(browser, fingerprint=shown.digest))
    accepted = write.announce(subject, browser.id).fingerprint_accepted
    accepted.step_up_revision, accepted.capture = browser.step_up_revision, shown.capture


def pass_verdict(write: Write, subject: Subject, browser: Browser, comparison: Comparison, metrics: Metrics) -> None:
    summary = "".join(filter(str.isprintable, comparison.summary))[:500]
    write.put(replace(browser, verdict=summary or "The detector lowered this browser."))
    write.audit("verdict", subject, comparison, browser_id=browser.id)
    metrics.verdicts.inc()


def _make_room(write: Write, subject: Subject, browser_id: str) -> None:
    """Private windows and cleared storage leave keys behind that will never be seen again."""
    browsers = write.state.browsers_of(subject.id)
    if browser_id not in browsers and len(browsers) >= MOST_BROWSERS:
        forgotten = min(browsers.values(), key=lambda browser: (browser.enrolled, browser.seen_ms))
        write.remove(forgotten)
        write.announce(subject, forgotten.id).browser_removed.SetInParent()
        write.audit("forget_browser", subject, browser_id=forgotten.id)
