"""Where Kafka is, how to log in to it, and what Kenward's topics and groups are called there."""

import ssl
from typing import Any

from ...client.channels import host_of
from ..bus import Message, Subscription, Topic
from ..errors import BadInput
from ..settings import Settings
from ..tls import refuse_plaintext

# How soon a dead consumer's partitions go to the others.
SESSION_SECONDS = 10
REQUEST_SECONDS = 15


class Cluster:
    def __init__(self, settings: Settings) -> None:
        if not settings.kafka_servers:
            raise BadInput("KENWARD_KAFKA_SERVERS is not set; only `kenward serve all` runs without Kafka")
        self.servers = settings.kafka_servers
        self.tls = _tls(settings)
        self.mechanism = settings.kafka_sasl_mechanism
        self.username = settings.kafka_username
        self.password = settings.kafka_password.get_secret_value() if settings.kafka_password else None
        if bool(self.username) != bool(self.password):
            raise BadInput("set both KENWARD_KAFKA_USERNAME and KENWARD_KAFKA_PASSWORD, or neither")
        self._prefix = settings.kafka_prefix

    def topic(self, topic: Topic) -> str:
        return self._prefix + topic

    def group(self, subscription: Subscription) -> str:
        return self.group_of(subscription.group, subscription.topic)

    def group_of(self, reader: str, topic: Topic) -> str:
        return f"{self._prefix}{reader}.{topic}"

    def client_options(self) -> dict[str, Any]:
        """For any aiokafka client."""
        protocol = "SSL" if self.tls else "PLAINTEXT"
        return {
            "bootstrap_servers": list(self.servers),
            "client_id": "kenward",
            "request_timeout_ms": REQUEST_SECONDS * 1000,
            "security_protocol": f"SASL_{protocol}" if self.username else protocol,
            "ssl_context": self.tls,
            "sasl_mechanism": self.mechanism,
            "sasl_plain_username": self.username,
            "sasl_plain_password": self.password,
        }


def message_of(key: bytes | None, value: bytes | None) -> Message:
    """Whatever someone wrote to the topic."""
    return Message((key or b"")[:256].decode(errors="replace"), value or b"")


def _tls(settings: Settings) -> ssl.SSLContext | None:
    if not (settings.kafka_tls or settings.kafka_ca):
        refuse_plaintext(settings, map(host_of, settings.kafka_servers), "Kafka", "set KENWARD_KAFKA_TLS=true")
        return None
    directory = settings.data_dir
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca and directory / settings.kafka_ca)
        if settings.tls_cert and settings.tls_key:
            context.load_cert_chain(directory / settings.tls_cert, directory / settings.tls_key)
    except OSError as error:
        raise BadInput(f"KENWARD_KAFKA_CA, or this service's certificate, cannot be loaded: {error}") from None
    return context
