"""The calls of AdminService that read or write many subjects or labels."""

import heapq

import sqlalchemy as sa

from ...common.callers import Caller, Scope
from ...common.errors import Cause, Refusal
from ...common.rpc_server import rpc
from ...v1 import admin_pb2 as wire
from ...v1.types_pb2 import Grant, Resource
from ..parts import Parts
from ..subjects import grant_identities
from ..tables import labels
from .arguments import MOST_AT_ONCE, checked_grant, checked_resource
from .views import is_covered

_PAGE = 2000

_admin = rpc(Scope.ADMIN, max_bytes=3_000_000)


class BulkCalls:
    _parts: Parts

    @_admin
    async def grant_identities(
        self, request: wire.GrantIdentitiesRequest, caller: Caller
    ) -> wire.GrantIdentitiesResponse:
        _limit(len(request.grants))
        async with self._parts.writer.write(caller.id) as write:
            grant_identities(
                write, [checked_grant(write.state.policy, one.subject, one.grant) for one in request.grants]
            )
        return wire.GrantIdentitiesResponse(revision=write.revision)

    @_admin
    async def list_subjects(self, request: wire.ListSubjectsRequest, caller: Caller) -> wire.ListSubjectsResponse:
        state, after = await self._parts.replica.sync(), request.after
        page = (state.subjects[name] for name in heapq.nsmallest(_PAGE, (one for one in state.subjects if one > after)))
        return wire.ListSubjectsResponse(
            subjects=[
                wire.ListedSubject(
                    subject=one.id,
                    grants=[Grant(identity=name, clearance=override or "") for name, override in one.grants.items()],
                    revoked=one.revoked,
                    covered=is_covered(state, one.id),
                )
                for one in page
            ]
        )

    @_admin
    async def set_labels(self, request: wire.SetLabelsRequest, caller: Caller) -> wire.SetLabelsResponse:
        _limit(len(request.resources))
        async with self._parts.writer.write(caller.id) as write:
            for position, resource in enumerate(request.resources):
                stored = checked_resource(write.state.policy, resource, f"resources[{position}]")
                earlier = write.state.label(stored.type, stored.id) or ""
                write.put(stored)
                write.audit("set_label", type=stored.type, id=stored.id, label=stored.label, earlier=earlier)
        return wire.SetLabelsResponse(revision=write.revision)

    @_admin
    async def list_labels(self, request: wire.ListLabelsRequest, caller: Caller) -> wire.ListLabelsResponse:
        key, after = labels.primary_key.columns, (request.after.type, request.after.id)
        query = sa.select(labels).where(sa.tuple_(*key) > after, labels.c.label != "").order_by(*key).limit(_PAGE)
        return wire.ListLabelsResponse(
            resources=[Resource(**row._mapping) for row in await self._parts.database.rows(query)]
        )


def _limit(count: int) -> None:
    if count > MOST_AT_ONCE:
        raise Refusal(Cause.TOO_LARGE, f"one call takes at most {MOST_AT_ONCE:,} of these")
