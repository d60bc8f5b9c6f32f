"""The demo's own login, which stands in for a real app's."""

import hmac
from dataclasses import dataclass

# Everyone knows it, which is the point: it plays the stolen password.
PASSWORD = "open-sesame"


@dataclass(frozen=True)
class Account:
    """Its name is both the subject and the identity that it holds."""

    name: str
    summary: str


ACCOUNTS = (
    Account("director", "Cleared for everything"),
    Account("analyst", "Cleared up to confidential, in finance"),
    Account("intern", "Cleared up to internal"),
)


def second_factor(secret: str) -> str:
    """Six digits that stand in for an authenticator app. Only the terminal shows them."""
    digest = hmac.digest(secret.encode(), b"second factor", "sha256")
    return f"{int.from_bytes(digest[:8]) % 1_000_000:06}"
