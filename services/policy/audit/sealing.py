"""Encrypts the part of an audit record that says who it was about.

The chain covers the ciphertext. Erasing a subject drops its salt, and with it every copy of that part, in the log,
an outbox or a topic, while no link changes.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from ...v1.audit_pb2 import AuditRecord, ChangeRecord, ChangeStep, DecisionRecord
from ..root_secret import RootSecret
from ..state.records import TokenKey

STRANGER = "stranger-"
_CACHED = 32_768


class Owner(NamedTuple):
    pseudonym: str
    salt: str


NO_ONE = Owner("", "")


def stranger(key: TokenKey) -> Owner:
    """A name that Kenward has no record of could not be erased, so it is left out. The rest goes with the key."""
    return Owner(f"{STRANGER}{key.id}", key.salt)


class Sealer:
    """AES-SIV needs no nonce, so one ciphertext can serve all of a visit's decisions."""

    def __init__(self, secret: RootSecret) -> None:
        self._cipher = lru_cache(1024)(lambda salt: AESSIV(secret.derive(f"audit seal {salt}")))
        self._opened = lru_cache(1024)(lambda salt, sealed: self._cipher(salt).decrypt(sealed, None))
        # Lets the detector tell a subject's browsers apart, and leads to none once the salt is gone.
        self.browser_tag = lru_cache(_CACHED)(lambda salt, key: secret.tag("browser", f"{salt} {key}".encode(), 6))

    def visit(
        self,
        salt: str,
        address: str,
        user_agent: str,
        session_id: str,
        browser_id: str,
        groups: tuple[str, ...],
        verdict: str,
    ) -> bytes:
        visit = DecisionRecord(
            address=address,
            user_agent=user_agent,
            session_id=session_id,
            browser_id=browser_id,
            group_identities=groups,
            verdict=verdict,
        )
        return self._seal(salt, AuditRecord(decision=visit))

    def change(self, owner: Owner, steps: Sequence[ChangeStep]) -> AuditRecord:
        """Only the names of a subject's steps stay in clear."""
        whole = AuditRecord(change=ChangeRecord(steps=steps))
        if owner == NO_ONE:
            return whole
        names = ChangeRecord(steps=[ChangeStep(operation=step.operation) for step in steps])
        return AuditRecord(pseudonym=owner.pseudonym, change=names, sealed=self._seal(owner.salt, whole))

    def open(self, record: AuditRecord, salt: str) -> None:
        """Puts the sealed part back in place. One that was tampered with stays sealed; `audit verify` names it."""
        try:
            hidden = self._opened(salt, record.sealed)
        except (InvalidTag, ValueError):
            return
        record.ClearField("sealed")
        record.ClearField("change")
        record.MergeFromString(hidden)

    def _seal(self, salt: str, part: AuditRecord) -> bytes:
        return self._cipher(salt).encrypt(part.SerializeToString(), None)
