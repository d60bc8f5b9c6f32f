"""The public clients, set up from the settings."""

from ..client import AsyncAdminClient, AsyncClient
from ..common.settings import Settings


def admin_client(settings: Settings) -> AsyncAdminClient:
    return AsyncAdminClient(settings.policy_address, settings.reveal("admin_key"))


def app_client(settings: Settings, key: str) -> AsyncClient:
    return AsyncClient(settings.policy_address, key)
