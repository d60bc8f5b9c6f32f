"""What Kenward must know about the demo: its policy, grants and labels."""

from dataclasses import replace
from pathlib import Path

from ..client import AsyncAdminClient
from .accounts import ACCOUNTS
from .documents import DOCUMENTS

POLICY = Path(__file__).with_name("policy.yaml")


async def seed(admin: AsyncAdminClient) -> None:
    for account in ACCOUNTS:
        await admin.grant_identity(account.name, account.name)
    await admin.set_labels(replace(document.resource, label=document.label) for document in DOCUMENTS)
