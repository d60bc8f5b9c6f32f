"""The calls of AdminService that concern the policy itself."""

import asyncio

import sqlalchemy as sa

from ...common.callers import Caller, Scope
from ...common.clock import HOUR
from ...common.errors import BadInput, Cause, Refusal
from ...common.rpc_server import rpc
from ...v1 import admin_pb2 as wire
from ..parts import Parts
from ..policies import put_policy
from ..replay import replay
from ..rule.policy import Policy
from ..rule.policy_file import parse_policy
from ..tables import policies
from .arguments import invalid
from .views import timestamp

_admin = rpc(Scope.ADMIN, max_bytes=3_000_000)
_MOST_LISTED = 1000


class PolicyCalls:
    _parts: Parts

    @_admin
    async def apply_policy(self, request: wire.ApplyPolicyRequest, caller: Caller) -> wire.ApplyPolicyResponse:
        await _parsed(request.text, request.name)
        async with self._parts.writer.write(caller.id) as write:
            put_policy(write, request.text, from_file=False)
        return wire.ApplyPolicyResponse(revision=write.revision)

    @_admin
    async def get_policy(self, request: wire.GetPolicyRequest, caller: Caller) -> wire.GetPolicyResponse:
        revision = min(request.revision, 2**62) or (await self._parts.replica.sync()).policy_version.revision
        if not (rows := await self._parts.database.rows(sa.select(policies.c.text).filter_by(revision=revision))):
            raise Refusal(
                Cause.NOT_FOUND, "no policy was applied at that revision; `kenward policy history` lists them"
            )
        return wire.GetPolicyResponse(text=rows[0].text, revision=revision)

    @_admin
    async def list_policies(self, request: wire.ListPoliciesRequest, caller: Caller) -> wire.ListPoliciesResponse:
        query = sa.select(policies.c.revision, policies.c.time_ms).order_by(policies.c.revision.desc())
        rows = await self._parts.database.rows(query.limit(_MOST_LISTED))
        return wire.ListPoliciesResponse(
            versions=[wire.PolicyVersion(revision=row.revision, apply_time=timestamp(row.time_ms)) for row in rows]
        )

    @_admin
    async def diff_policy(self, request: wire.DiffPolicyRequest, caller: Caller) -> wire.DiffPolicyResponse:
        candidate, since_ms = await _parsed(request.text, request.name), self._parts.runtime.clock()
        since_ms -= (request.hours or 24) * HOUR
        return await replay(self._parts.audit, await self._parts.replica.sync(), candidate, since_ms)


async def _parsed(text: str, name: str) -> Policy:
    try:
        return await asyncio.to_thread(parse_policy, text, name or "policy")
    except BadInput as error:
        raise invalid(str(error)) from None
