"""How a decision appears in a usage profile, which holds no resource's name."""

import hashlib
from enum import IntEnum


class Access(IntEnum):
    ALLOWED = 0
    # By the policy's own steps, and not for a token's sake.
    DENIED = 1


def resource_key(resource_type: str, resource_id: str) -> int:
    """An id may be long, or hold what a text column cannot."""
    named = f"{len(resource_type)} {resource_type}{resource_id}".encode()
    return int.from_bytes(hashlib.blake2b(named, digest_size=8).digest(), signed=True)


def usage_key(resource_type: str, name: str) -> int:
    """Of a resource's id, or of an action. It fits a 32-bit float exactly."""
    return resource_key(resource_type, name) % 2**24
