"""Ties a token to the networks from which its browser has lately proved its key.

A browser's renewal may leave by another address than its next request: it has two IP versions, or a pool
of egress addresses. So a RENEW carries a challenge that names the refused address, and the key's holder
hands it back. A thief with the cookie gets challenges too, but has no key to hand one back with.
"""

from collections import Counter
from ipaddress import IPv6Address, ip_address
from typing import NamedTuple

from ...common.clock import MINUTE, SECOND
from ...common.errors import Cause, Refusal
from ..root_secret import RootSecret

ROAMING_MS = 10 * SECOND
_REMEMBERED_MS = 10 * MINUTE
_MOST_REMEMBERED = 8

# When each place was last proved, by "block.host".
Networks = dict[str, int]


class Place(NamedTuple):
    """Keyed hashes, so that a stolen cookie does not say where to use it."""

    block: str  # IPv4 /24, IPv6 /56
    host: str  # the IPv4 address; the IPv6 /64, within which a machine changes address freely


def place_of(secret: RootSecret, text: str) -> Place:
    try:
        address = ip_address(text)
    except ValueError:
        raise Refusal(Cause.INVALID_ARGUMENT, "address must be the client's IP address, without a port") from None
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        address = address.ipv4_mapped
    host = address.packed[:8]
    return Place(secret.tag("network", host[:-1], 9), secret.tag("network", host, 9))


def with_places(networks: Networks, places: list[Place], now: int) -> Networks:
    recent = {name: proved for name, proved in networks.items() if now - proved < _REMEMBERED_MS}
    for place in places:
        recent.pop(".".join(place), None)
        recent[".".join(place)] = now
    return dict(list(recent.items())[-_MOST_REMEMBERED:])


def covered(networks: Networks) -> frozenset[str]:
    """Each host, and each block within which the browser has been seen to move."""
    places = [Place(*name.split(".")) for name in networks]
    blocks = Counter(place.block for place in places)
    return frozenset({place.host for place in places} | {block for block, hosts in blocks.items() if hosts > 1})
