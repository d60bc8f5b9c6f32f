"""Every key of the policy service, derived from the one secret in its settings."""

import hashlib

import sqlalchemy as sa
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from joserfc.util import urlsafe_b64encode

from ..common.errors import BadInput
from ..common.settings import Settings
from ..common.store import Database
from .tables import head


class RootSecret:
    def __init__(self, secret: str) -> None:
        self._secret = secret.encode()
        self._tag_key = self.derive("tags")
        self.hash_key = self.derive("fingerprint values")

    def derive(self, purpose: str) -> bytes:
        return HKDF(SHA256(), 32, salt=None, info=f"kenward {purpose}".encode()).derive(self._secret)

    def tag(self, purpose: str, value: bytes, size: int = 18) -> str:
        """A keyed hash: equal values give equal tags, and no one without the secret can test a guess."""
        mac = hashlib.blake2b(value, key=self._tag_key, person=purpose.encode(), digest_size=size)
        return urlsafe_b64encode(mac.digest()).decode()


async def check_secret(database: Database, secret: RootSecret) -> None:
    """Ties a new database to its secret."""
    async with database.write() as connection:
        claim = sa.update(head).where(head.c.secret_check == "")
        await connection.execute(claim.values(secret_check=secret.tag("check", b"")))
    await require_secret(database, secret)


async def require_secret(database: Database, secret: RootSecret) -> None:
    """Under another secret, every token and audit link would look forged."""
    if (await database.rows(sa.select(head.c.secret_check)))[0].secret_check not in ("", secret.tag("check", b"")):
        raise BadInput("KENWARD_SECRET is not the one that this database was started with")


async def stored_secret(database: Database, settings: Settings) -> RootSecret:
    """For a command that reads the database itself."""
    secret = RootSecret(settings.reveal("secret"))
    await require_secret(database, secret)
    return secret
