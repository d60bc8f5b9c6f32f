"""The records in a replica's memory. Each but Activity is a row of its table, and an entry in the change log."""

from dataclasses import dataclass

import sqlalchemy as sa

from .. import tables

# In place of a fingerprint's digest, where the browser showed only its key.
KEY_ONLY = "key-only"


@dataclass(frozen=True, slots=True)
class PolicyVersion:
    revision: int
    text: str
    from_file: bool
    time_ms: int = 0


@dataclass(frozen=True, slots=True)
class Subject:
    id: str
    pseudonym: str  # its only name outside this service's state
    salt: str  # with the root secret, it opens the sealed part of its audit records
    grants: dict[str, str | None]
    revoked: bool = False


@dataclass(frozen=True, slots=True)
class StoredLabel:
    type: str
    id: str
    label: str  # empty once removed, so that an app cannot give the resource a new first label


@dataclass(frozen=True, slots=True)
class Browser:
    """A browser that a subject has enrolled, or that was revoked or has a verdict against it."""

    subject: str
    id: str
    name: str
    seen_ms: int
    revoked: bool = False
    step_up: str = ""
    step_up_revision: int = 0
    step_up_ms: int = 0
    fingerprint: str = ""  # the digest of the one last accepted
    verdict: str = ""

    @property
    def enrolled(self) -> bool:
        return self.step_up_revision > 0 and not self.revoked


@dataclass(frozen=True, slots=True)
class Session:
    id: str
    subject: str
    app: str
    login_id: str
    identity: str
    label: str
    browser_id: str
    browser_name: str
    open_ms: int
    active_ms: int
    fingerprint: str = ""  # the digest of the one last shown
    judged: bool = False  # the detector has compared that one with every enrolled browser
    resembles: str = ""  # the enrolled browser that it matched
    model_version: str = ""


@dataclass(frozen=True, slots=True)
class Activity:
    """A session's new `active_ms`. Every busy session has one a minute, so it is kept small."""

    subject: str
    id: str
    active_ms: int


@dataclass(frozen=True, slots=True)
class Erasure:
    """Putting it removes the subject with this pseudonym, and its browsers and sessions."""

    pseudonym: str
    time_ms: int


@dataclass(frozen=True, slots=True)
class ApiKey:
    id: str
    hash: str
    app: str
    scopes: list[str]
    create_ms: int


@dataclass(frozen=True, slots=True)
class TokenKey:
    id: int  # the revision that made it
    salt: str  # the key is derived from this and the root secret, so the database alone signs nothing
    create_ms: int
    revoked: bool = False


Record = PolicyVersion | Subject | StoredLabel | Browser | Session | Activity | Erasure | ApiKey | TokenKey

TABLES: dict[type[Record], sa.Table] = {
    PolicyVersion: tables.policies,
    Subject: tables.subjects,
    StoredLabel: tables.labels,
    Browser: tables.browsers,
    Session: tables.sessions,
    Erasure: tables.erasures,
    ApiKey: tables.api_keys,
    TokenKey: tables.token_keys,
}
