"""The public clients, set up from the settings."""

from typing import TypeVar

from ..client import AsyncAdminClient, AsyncClient
from ..common.settings import Settings
from ..common.tls import channel_credentials

Client = TypeVar("Client", AsyncClient, AsyncAdminClient)


def connect_client(kind: type[Client], settings: Settings, key: str, seconds: float = 5) -> Client:
    credentials = channel_credentials(settings, settings.policy_address)
    # channel_credentials has already refused plaintext where the settings do not allow it.
    return kind(settings.policy_address, key, timeout=seconds, credentials=credentials, insecure=True)


def admin_client(settings: Settings, seconds: float = 5) -> AsyncAdminClient:
    return connect_client(AsyncAdminClient, settings, settings.reveal("admin_key"), seconds)
