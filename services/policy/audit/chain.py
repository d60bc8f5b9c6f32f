"""The keyed hashes that make the audit log tamper-evident.

Each record's link covers the link before it, its writer and its place, so a changed, removed or moved
record breaks the chain. Seals cover where a chain starts and ends, so neither end can be cut off.
"""

import hashlib
from collections.abc import Iterable

from ..root_secret import RootSecret

FIRST_LINK = bytes(32)


class ChainKey:
    def __init__(self, secret: RootSecret) -> None:
        self._mac = hashlib.blake2b(key=secret.derive("audit chain"), digest_size=32)

    def link(self, previous: bytes, writer: str, sequence: int, record: bytes) -> bytes:
        return self.links(previous, writer, sequence, [record])[0]

    def links(self, previous: bytes, writer: str, first_sequence: int, records: Iterable[bytes]) -> list[bytes]:
        begun, links = self._mac.copy(), []
        begun.update(b"link %s " % writer.encode())
        for sequence, record in enumerate(records, first_sequence):
            mac = begun.copy()
            mac.update(b"%d %b%b" % (sequence, previous, record))
            links.append(previous := mac.digest())
        return links

    def start_seal(self, writer: str, number: int, expired_sequence: int, expired_link: bytes) -> bytes:
        return self._hash(b"start %s %d %d %b" % (writer.encode(), number, expired_sequence, expired_link))

    def end_seal(self, writer: str, last_sequence: int, last_link: bytes) -> bytes:
        return self._hash(b"end %s %d %b" % (writer.encode(), last_sequence, last_link))

    def _hash(self, data: bytes) -> bytes:
        mac = self._mac.copy()
        mac.update(data)
        return mac.digest()


def record_id(writer: str, sequence: int) -> str:
    return f"{writer}-{sequence}"
