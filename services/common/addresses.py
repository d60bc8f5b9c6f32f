"""Finds the client's address behind the operator's own proxies."""

from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

from .errors import Cause, Refusal

Address = IPv4Address | IPv6Address


def client_address(peer: str, forwarded_for: Sequence[str], proxies: Sequence[IPv4Network | IPv6Network]) -> Address:
    """Walks back through X-Forwarded-For only as far as named proxies wrote it. The rest is the client's word."""
    address = _parse(peer)
    hops = [hop for header in forwarded_for for hop in header.split(",")]
    while hops and any(address in network for network in proxies):
        address = _parse(hops.pop().strip())
    return address


def _parse(text: str) -> Address:
    # Some proxies add the port.
    if text.startswith("["):
        text = text[1:].partition("]")[0]
    elif text.count(":") == 1:
        text = text.partition(":")[0]
    try:
        address = ip_address(text)
    except ValueError:
        raise Refusal(Cause.INVALID_ARGUMENT, "X-Forwarded-For holds something that is not an IP address") from None
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address
