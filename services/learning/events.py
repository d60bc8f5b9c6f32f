"""Reads the messages that both the detector and the trainer consume."""

import re

from ..common.errors import Cause, Refusal
from ..v1.events_pb2 import Change, Example
from .captures import CaptureError, Fingerprint, read_capture

_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")


def checked_capture(capture: bytes) -> Fingerprint:
    try:
        return read_capture(capture)
    except CaptureError as error:
        raise Refusal(Cause.INVALID_ARGUMENT, f"capture: {error}") from None


def check_event(event: Change | Example) -> None:
    if not (0 < event.revision < 2**63 and _ID.fullmatch(event.pseudonym) and _ID.fullmatch(event.browser_id)):
        raise Refusal(Cause.INVALID_ARGUMENT, "the message lacks a revision, a pseudonym or a browser")


async def read_change(value: bytes) -> Change:
    change = Change.FromString(value)
    check_event(change)
    if change.HasField("fingerprint_accepted"):
        checked_capture(change.fingerprint_accepted.capture)
    return change
