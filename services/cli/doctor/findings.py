"""What a check reports."""

from enum import StrEnum
from typing import NamedTuple


class Status(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"


class Finding(NamedTuple):
    status: Status
    check: str
    message: str
    fix: str = ""


def ok(check: str, message: str) -> Finding:
    return Finding(Status.OK, check, message)


def warning(check: str, message: str, fix: str) -> Finding:
    return Finding(Status.WARNING, check, message, fix)


def failed(check: str, message: str, fix: str) -> Finding:
    return Finding(Status.FAILED, check, message, fix)


def from_error(check: str, error: Exception, usual_fix: str) -> Finding:
    """Kenward's own errors give their cure after a semicolon."""
    cause, _, cure = str(error).partition("; ")
    return failed(check, cause, cure or usual_fix)
