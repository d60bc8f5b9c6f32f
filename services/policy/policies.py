"""Puts a policy in force."""

import sqlalchemy as sa
import structlog

from ..common.proofs import digest
from .rule.policy_file import parse_policy
from .state.records import PolicyVersion
from .state.writer import Write, Writer
from .tables import policies

log = structlog.get_logger(__name__)


def put_policy(write: Write, text: str, from_file: bool) -> None:
    write.put(PolicyVersion(write.revision, text, from_file, write.now))
    write.audit("apply_policy", sha256=digest(text.encode()), source="file" if from_file else "api")


async def apply_policy_file(writer: Writer, text: str, name: str, alone: bool) -> None:
    """A process that runs alone applies its file whenever that has changed.

    One of several replicas applies it only to an empty database. Otherwise a replica that restarts with an
    old file would roll the policy back for all.
    """
    parse_policy(text, name)
    async with writer.write("kenward") as write:
        latest = sa.select(policies.c.text).where(policies.c.from_file).order_by(policies.c.revision.desc()).limit(1)
        if not write.state.policy_version.revision or (alone and await write.connection.scalar(latest) != text):
            put_policy(write, text, from_file=True)
        elif write.state.policy_version.text != text:
            log.warning("the policy in force is not this file; `kenward policy apply` would make it so", file=name)
