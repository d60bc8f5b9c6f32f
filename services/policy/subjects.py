"""Finding and making subjects."""

import secrets
from collections.abc import Iterable
from dataclasses import replace

from ..common.errors import Cause, Refusal
from .state.memory import State
from .state.records import Subject
from .state.writer import Write


def new_subject(name: str) -> Subject:
    # Random, not derived: once the subject's record is gone, nothing leads back from the pseudonym.
    return Subject(name, secrets.token_hex(12), secrets.token_hex(16), {})


def existing_subject(state: State, name: str) -> Subject:
    if (subject := state.subjects.get(name)) is None:
        raise Refusal(Cause.NOT_FOUND, f'there is no subject "{name[:256]}"; granting an identity creates one')
    return subject


def refuse_revoked(subject: Subject) -> None:
    if subject.revoked:
        raise Refusal(Cause.SUBJECT_REVOKED, "this subject is revoked")


def grant_identities(write: Write, grants: Iterable[tuple[str, str, str | None]]) -> None:
    """Takes subjects' names, identities and clearance overrides."""
    changed: dict[str, Subject] = {}
    for name, identity, override in grants:
        subject = changed.get(name) or write.state.subjects.get(name) or new_subject(name)
        changed[name] = replace(subject, grants=subject.grants | {identity: override})
        write.put(changed[name])
        write.audit("grant_identity", subject, identity=identity, clearance=override or "")
