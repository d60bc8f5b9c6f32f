"""What raises and lowers a browser's standing: step-ups, accepted fingerprints and verdicts."""

from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from ...common.metrics import Metrics
from ...v1.detector_pb2 import Assessment, Finding
from ..rule.policy import Policy
from ..state.records import Browser, Session, Subject
from ..state.writer import Write

MOST_BROWSERS = 32


class StepUp(StrEnum):
    STRONG_LOGIN = "strong_login"
    ENROLMENT_CODE = "enrolment_code"
    APPROVAL = "approval"


class Fingerprint(NamedTuple):
    capture: bytes  # empty where the browser showed only its key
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
    change = write.announce(subject, browser.id)
    if shown.capture:
        change.fingerprint_accepted.step_up_revision = browser.step_up_revision
        change.fingerprint_accepted.capture = shown.capture
    else:
        change.browser_removed.key_only = True


def forget_browser(write: Write, subject: Subject, browser: Browser) -> None:
    write.remove(browser)
    write.announce(subject, browser.id).browser_removed.SetInParent()
    write.audit("forget_browser", subject, browser_id=browser.id)


def lowering(policy: Policy, assessment: Assessment) -> Finding | None:
    return next((one for one in assessment.findings if one.kind in policy.verdicts and not one.accepted), None)


def pass_verdict(
    write: Write, subject: Subject, browser_id: str, name: str, assessment: Assessment, metrics: Metrics
) -> None:
    """Lowers the browser, if the policy says so and nothing has yet. One that is not enrolled gets a record for it."""
    browsers, finding = write.state.browsers_of(subject.id), lowering(write.state.policy, assessment)
    browser = browsers.get(browser_id) or Browser(subject.id, browser_id, name, write.now)
    if finding is None or browser.verdict or browser.revoked:
        return
    if browser_id not in browsers:
        # A password is enough to get here, so these records make room only among themselves.
        others = [one for one in browsers.values() if not one.enrolled and not one.revoked]
        for forgotten in sorted(others, key=lambda one: -one.seen_ms)[MOST_BROWSERS - 1 :]:
            write.remove(forgotten)
    summary = "".join(filter(str.isprintable, finding.summary))[:500]
    write.put(replace(browser, verdict=summary or "The detector lowered this browser."))
    write.announce(subject, browser_id).browser_lowered.SetInParent()
    write.audit("verdict", subject, assessment, browser_id=browser_id, kind=finding.kind)
    metrics.verdicts.labels(finding.kind).inc()


def _make_room(write: Write, subject: Subject, browser_id: str) -> None:
    """Private windows and cleared storage leave keys behind that will never be seen again."""
    browsers = {key: one for key, one in write.state.browsers_of(subject.id).items() if one.enrolled or one.revoked}
    if browser_id not in browsers and len(browsers) >= MOST_BROWSERS:
        forget_browser(write, subject, min(browsers.values(), key=lambda browser: (browser.enrolled, browser.seen_ms)))
