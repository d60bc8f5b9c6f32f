"""OpenID AuthZEN's Authorization API 1.0: evaluation and evaluations."""

from typing import Annotated, Any, Literal

import orjson
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ...common.callers import Caller
from ...common.errors import Cause, Refusal
from ...v1 import types_pb2 as wire
from ..checks import LONGEST_REQUEST
from ..recording import MOST_IN_A_BATCH, Pending, Recorder, recorded
from ..rule.terms import Effect, Trust
from ..visits import Visits

Name = Annotated[str, Field(min_length=1, max_length=LONGEST_REQUEST)]
Text = Annotated[str, Field(max_length=LONGEST_REQUEST)] | None
_PARTS = ("subject", "action", "resource", "context")
_STOP_AT = {"execute_all": None, "deny_on_first_deny": False, "permit_on_first_permit": True}


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True)


class _Subject(_Strict):
    type: Name
    id: Name


class _Action(_Strict):
    name: Name


class _Properties(_Strict):
    label: Text = None


class _Resource(_Subject):
    properties: _Properties | None = None


class _Context(_Strict):
    token: Text = None
    address: Text = None
    user_agent: Text = None
    login_id: Text = None
    at_least_revision: int = Field(0, ge=0, lt=2**63)


class _Evaluation(_Strict):
    subject: _Subject
    action: _Action
    resource: _Resource
    context: _Context | None = None


class _Options(_Strict):
    evaluations_semantic: Literal["execute_all", "deny_on_first_deny", "permit_on_first_permit"] = "execute_all"


class _Batch(_Strict):
    evaluations: list[Any] | None = None
    options: _Options | None = None


class AuthZen:
    def __init__(self, visits: Visits, recorder: Recorder) -> None:
        self._visits = visits
        self._recorder = recorder

    async def evaluate(self, caller: Caller, body: bytes, many: bool) -> dict[str, Any]:
        try:
            request = orjson.loads(body)
            batch = _Batch.model_validate(request) if many else None
        except orjson.JSONDecodeError as error:
            raise Refusal(Cause.INVALID_ARGUMENT, f"the body is not JSON: {error}") from None
        except ValidationError as error:
            raise _malformed(error) from None
        if not (batch and batch.evaluations):
            [decision] = await recorded([await self._begin(caller, request, set())])
            return _answer(decision)
        if len(batch.evaluations) > MOST_IN_A_BATCH:
            raise Refusal(Cause.TOO_LARGE, f"a batch holds at most {MOST_IN_A_BATCH:,} evaluations")

        stop_at = _STOP_AT[(batch.options or _Options()).evaluations_semantic]
        answers: list[dict[str, Any]] = []
        pending: dict[int, Pending] = {}
        waited: set[int] = set()
        for place, item in enumerate(batch.evaluations):
            try:
                pending[place] = await self._begin(caller, _with_defaults(item, request), waited)
                answers.append({"decision": pending[place].decision.effect == wire.EFFECT_ALLOW})
            except Refusal as refusal:
                if refusal.passing:
                    raise
                answers.append({"decision": False, "context": {"error": {"status": 400, "message": str(refusal)}}})
            if answers[-1]["decision"] is stop_at:
                break
        for place, decision in zip(pending, await recorded(pending.values()), strict=True):
            answers[place] = _answer(decision)
        return {"evaluations": answers}

    async def _begin(self, caller: Caller, item: object, waited: set[int]) -> Pending:
        """A batch waits once for a revision that does not come."""
        try:
            asked = _Evaluation.model_validate(item)
        except ValidationError as error:
            raise _malformed(error) from None
        context, resource = asked.context or _NO_CONTEXT, asked.resource
        visit = wire.Visit(
            subject=asked.subject.id,
            token=context.token or "",
            address=context.address or "",
            user_agent=context.user_agent or "",
            login_id=context.login_id or "",
        )
        visitor = await self._visits.examine(
            caller.app, visit, context.at_least_revision, waited=bool(waited), token_optional=True
        )
        if context.at_least_revision > visitor.state.revision:
            waited.add(context.at_least_revision)
        label = resource.properties.label or "" if resource.properties else ""
        return self._recorder.check(
            caller, visitor, asked.action.name, wire.Resource(type=resource.type, id=resource.id, label=label)
        )


_NO_CONTEXT = _Context()


def _with_defaults(item: object, request: dict[str, Any]) -> object:
    """An item's own entity replaces the request's whole, but for a `type` or `id` that it lacks."""
    if not isinstance(item, dict):
        return item
    merged = {part: item.get(part, request.get(part)) for part in _PARTS if part in item or part in request}
    for part in ("subject", "resource"):
        if isinstance(own := item.get(part), dict) and isinstance(usual := request.get(part), dict):
            merged[part] = {key: usual[key] for key in ("type", "id") if key in usual} | own
    return merged


def _answer(decision: wire.Decision) -> dict[str, Any]:
    context = {
        "id": decision.id,
        "effect": Effect(decision.effect).name,
        "reasons": list(decision.reasons),
        "trust": Trust(decision.trust).name.lower(),
        "revision": decision.revision,
    }
    if decision.challenge:
        context["challenge"] = decision.challenge
    return {"decision": decision.effect == wire.EFFECT_ALLOW, "context": context}


def _malformed(error: ValidationError) -> Refusal:
    first = error.errors()[0]
    cause = "expected an object" if first["type"] == "model_type" else first["msg"]
    return Refusal(Cause.INVALID_ARGUMENT, f"{'.'.join(map(str, first['loc'])) or 'the request'}: {cause}")
