"""Puts a policy in force."""

import sqlalchemy as sa

from ..common.proofs import digest
from .rule.policy_file import parse_policy
from .state.records import PolicyVersion
from .state.writer import Write, Writer
from .tables import policies


def put_policy(write: Write, text: str, from_file: bool) -> None:
    write.put(PolicyVersion(write.revision, text, from_file))
    write.audit("apply_policy", sha256=digest(text.encode()), source="file" if from_file else "api")


async def apply_policy_file(writer: Writer, text: str, name: str) -> None:
    """Only if the file has changed, so that a restart does not undo a policy applied through the API."""
    parse_policy(text, name)
    async with writer.write("kenward") as write:
        latest = sa.select(policies.c.text).where(policies.c.from_file).order_by(policies.c.revision.desc()).limit(1)
        if await write.connection.scalar(latest) != text:
            put_policy(write, text, from_file=True)
