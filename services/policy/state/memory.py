"""One replica's copy of the records, indexed for decisions."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

import structlog

from ...common.callers import Caller
from ...common.errors import BadInput
from ..rule.policy import Policy
from ..rule.policy_file import parse_policy
from .records import Activity, ApiKey, Browser, Erasure, PolicyVersion, Record, Session, StoredLabel, Subject, TokenKey

log = structlog.get_logger(__name__)

V = TypeVar("V")


class State:
    """`put` and `remove` are idempotent, so the log may be replayed over a snapshot that is ahead of it."""

    def __init__(self, revision: int = 0, change_id: str = "") -> None:
        self.revision = revision
        self.change_id = change_id
        self.policy = Policy()
        self.policy_version = PolicyVersion(0, "", from_file=False)
        self.subjects: dict[str, Subject] = {}
        self.subjects_by_pseudonym: dict[str, Subject] = {}
        self.sessions: dict[str, Session] = {}
        self.sessions_by_browser: dict[str, Session] = {}
        self.api_keys: dict[str, ApiKey] = {}
        self.callers: dict[str, Caller] = {}  # by key hash
        self.token_keys: dict[int, TokenKey] = {}
        self._labels: dict[str, dict[str, str]] = {}
        self._browsers: dict[str, dict[str, Browser]] = {}
        self._sessions_by_subject: dict[str, dict[str, Session]] = {}

    def label(self, resource_type: str, resource_id: str) -> str | None:
        labels = self._labels.get(resource_type)
        return labels.get(resource_id) if labels else None

    def browsers_of(self, subject: str) -> Mapping[str, Browser]:
        return self._browsers.get(subject, {})

    def sessions_of(self, subject: str) -> list[Session]:
        return list(self._sessions_by_subject.get(subject, {}).values())

    def put(self, record: Record) -> None:
        match record:
            case StoredLabel():
                self._labels.setdefault(record.type, {})[record.id] = sys.intern(record.label)
            case Activity() if (session := self.sessions.get(record.id)) and session.active_ms < record.active_ms:
                self.put(replace(session, active_ms=record.active_ms))
            case Subject():
                self.subjects[record.id] = self.subjects_by_pseudonym[record.pseudonym] = record
            case Browser():
                self._browsers.setdefault(record.subject, {})[record.id] = record
            case Session():
                self.sessions[record.id] = self.sessions_by_browser[record.browser_id] = record
                self._sessions_by_subject.setdefault(record.subject, {})[record.id] = record
            case Erasure() if subject := self.subjects_by_pseudonym.pop(record.pseudonym, None):
                for session in self.sessions_of(subject.id):
                    self.remove(session)
                self._browsers.pop(subject.id, None)
                del self.subjects[subject.id]
            case ApiKey():
                self.api_keys[record.id] = record
                self.callers[record.hash] = Caller(record.id, record.app, frozenset(record.scopes))
            case TokenKey():
                self.token_keys[record.id] = record
            case PolicyVersion() if record.revision > self.policy_version.revision:
                self.policy_version = record
                self.policy = _stored_policy(record)

    def remove(self, record: Record) -> None:
        match record:
            case Browser():
                _discard(self._browsers, record.subject, record.id)
            case Session():
                self.sessions.pop(record.id, None)
                _discard(self._sessions_by_subject, record.subject, record.id)
                if self.sessions_by_browser.get(record.browser_id, record).id == record.id:
                    self.sessions_by_browser.pop(record.browser_id, None)
            case ApiKey():
                self.api_keys.pop(record.id, None)
                self.callers.pop(record.hash, None)
            case TokenKey():
                self.token_keys.pop(record.id, None)
            case _:
                raise TypeError(f"a {type(record).__name__} is never removed")


def _discard(groups: dict[str, dict[str, V]], group: str, key: str) -> None:
    members = groups.get(group, {})
    members.pop(key, None)
    if not members:
        groups.pop(group, None)


def _stored_policy(version: PolicyVersion) -> Policy:
    try:
        return parse_policy(version.text)
    except BadInput as error:
        log.error("the stored policy is beyond this version of Kenward; denying everything", cause=str(error))
        return Policy()
