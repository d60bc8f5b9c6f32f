"""DecisionService."""

from ...common.callers import Caller, Scope
from ...common.errors import Cause, Refusal
from ...common.rpc_server import rpc
from ...v1 import decision_pb2 as wire
from ..checks import Recorder, for_resource
from ..parts import Parts
from ..rule.decide import Outcome
from ..rule.terms import Effect, Reason
from ..visits import Visits
from .arguments import checked_resource, invalid


class DecisionApi:
    def __init__(self, parts: Parts, visits: Visits, recorder: Recorder) -> None:
        self._parts = parts
        self._visits = visits
        self._recorder = recorder

    @rpc(Scope.DECIDE, cancellable=True)
    async def check(self, request: wire.CheckRequest, caller: Caller) -> wire.CheckResponse:
        visitor = await self._visits.examine(caller.app, request.visit, request.at_least_revision)
        resource, state = request.resource, visitor.state
        from_app = resource.type in state.policy.labels_from_app
        label = resource.label if from_app else state.label(resource.type, resource.id)
        if resource.label and not from_app and not visitor.refusal:
            # Ignoring it could allow what the app believes to be graded higher.
            outcome = Outcome(Effect.DENY, (Reason.LABEL_NOT_FROM_APP,))
        else:
            outcome = for_resource(visitor, request.action, resource.type, label)
        decision = await self._recorder.answer(caller, visitor, request.action, resource, label, outcome)
        return wire.CheckResponse(decision=decision)

    @rpc(Scope.LABELS)
    async def create_label(self, request: wire.CreateLabelRequest, caller: Caller) -> wire.CreateLabelResponse:
        await self._visits.examine(caller.app, request.visit)  # anything slow happens here, outside the write
        async with self._parts.writer.write(caller.id) as write:
            visitor = await self._visits.examine(caller.app, request.visit)
            stored = checked_resource(write.state.policy, request.resource, "resource")
            if request.action not in write.state.policy.altering:
                raise invalid(f'"{request.action[:256]}" is not an altering action of the policy')
            outcome = for_resource(visitor, request.action, stored.type, stored.label)
            if outcome.effect is Effect.ALLOW:
                if write.state.label(stored.type, stored.id) is not None:
                    raise Refusal(
                        Cause.LABEL_EXISTS, "that resource has had its first label; only an administrator can change it"
                    )
                write.put(stored)
                write.audit("create_label", visitor.subject, type=stored.type, id=stored.id, label=stored.label)
            decision = await self._recorder.answer(
                caller, visitor, request.action, request.resource, stored.label, outcome
            )
        return wire.CreateLabelResponse(decision=decision, revision=write.revision)
