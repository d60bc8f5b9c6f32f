"""TLS for gRPC, and the rule that nothing leaves this machine in clear unless the operator says so."""

from collections.abc import Iterable
from pathlib import Path

import grpc

from ..client.channels import hosts_of, is_loopback
from .errors import BadInput
from .files import reading
from .settings import Settings


def refuse_plaintext(settings: Settings, hosts: Iterable[str], what: str, cure: str) -> None:
    for host in hosts:
        if not (is_loopback(host) or settings.allow_plaintext):
            raise BadInput(f"{what} ({host}) is not on loopback; {cure}, or KENWARD_ALLOW_PLAINTEXT=true")


def server_credentials(settings: Settings) -> grpc.ServerCredentials | None:
    key, chain, client_ca = (
        _pem(settings, path) for path in (settings.tls_key, settings.tls_cert, settings.tls_client_ca)
    )
    if key and chain:
        return grpc.ssl_server_credentials([(key, chain)], client_ca, require_client_auth=client_ca is not None)
    if client_ca:
        raise BadInput("KENWARD_TLS_CLIENT_CA needs KENWARD_TLS_CERT and KENWARD_TLS_KEY")
    refuse_plaintext(settings, [settings.host], "KENWARD_HOST", "set KENWARD_TLS_CERT and KENWARD_TLS_KEY")
    return None


def channel_credentials(settings: Settings, target: str) -> grpc.ChannelCredentials | None:
    if not hosts_of(target):
        return None
    if settings.tls_ca:
        return grpc.ssl_channel_credentials(
            *(_pem(settings, path) for path in (settings.tls_ca, settings.tls_key, settings.tls_cert))
        )
    refuse_plaintext(settings, hosts_of(target), "a gRPC address", "set KENWARD_TLS_CA")
    return None


def _pem(settings: Settings, name: Path | None) -> bytes | None:
    if name is None:
        return None
    path = settings.data_dir / name
    with reading(path):
        data = path.read_bytes()
    if b"-----BEGIN " not in data:
        raise BadInput(f"{path}: not a PEM file")
    return data
