"""Answers a proxy that asks whether a request may pass, whichever protocol it asks in."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote

from starlette.requests import cookie_parser

from ...client import Page, Ticket
from ...client.pages import local_path
from ...client.refusals import Asked, needs_ticket, refusal_page, sign_in_page
from ...client.values import Visit
from ...client.wire import read_decision, write_visit
from ...common.addresses import client_address
from ...common.callers import Caller
from ...common.errors import Cause, Refusal
from ...v1.types_pb2 import EFFECT_ALLOW, Decision, Resource
from ..parts import Parts
from ..recording import Recorder, recorded
from ..rule.decide import Outcome
from ..rule.routes import route
from ..rule.terms import Effect, Reason, Trust
from ..sessions.opening import issue_ticket
from ..visits import Visitor, Visits
from .id_tokens import IdTokens, OidcUser

_OVERRIDES = ("x-http-method-override", "x-http-method", "x-method-override", "x-original-url", "x-rewrite-url")


class Proxied(NamedTuple):
    method: str
    uri: str
    headers: Mapping[str, str]  # by their names in lower case
    # Who reached the proxy, and the addresses that it in turn forwarded for.
    peer: str
    hops: Sequence[str]
    body: Callable[[], Awaitable[bytes | None]]


class Gate:
    def __init__(self, parts: Parts, visits: Visits, recorder: Recorder) -> None:
        self._parts = parts
        self._visits = visits
        self._recorder = recorder
        self._id_tokens: IdTokens | None = None

    async def answer(self, caller: Caller, request: Proxied, brief: bool = False, wants_page: bool = False) -> Page:
        """Only status 200 lets the request pass, and then the headers are for the app."""
        if (oidc := self._parts.replica.state.policy.oidc) is None:
            raise Refusal(Cause.UNAVAILABLE, "the policy has no `oidc` section, so no proxy can be answered")
        if self._id_tokens is None or self._id_tokens.oidc != oidc:
            self._id_tokens = IdTokens(oidc, self._parts.runtime.clock)
        headers, asked = request.headers, Asked(request.method, request.uri, request.headers)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if (user := await self._id_tokens.user(token if scheme.lower() == "bearer" else "")) is None:
            return Page("", 401, {}) if brief else sign_in_page(asked, oidc.sign_in)

        address = client_address(request.peer, request.hops, self._parts.runtime.settings.trusted_proxies)
        cookies = cookie_parser(headers.get("cookie", ""))
        visit = Visit.from_request(
            user.subject, cookies=cookies, headers=headers, address=str(address), login_id=user.login_id
        )
        visitor = await self._visits.examine(caller.app, write_visit(visit))
        visitor.group_identities = user.identities
        decision = await self._decide(caller, visitor, request)
        if decision.effect == EFFECT_ALLOW:
            return _passing(user, decision) if not wants_page else Page("", 307, {"Location": local_path(request.uri)})
        if brief:
            return Page("", 403, {})
        refused, ticket = read_decision(decision), None
        if needs_ticket(refused) or (refused.effect == "STEP_UP" and user.strong_ms and asked.redeems):
            if (ticket := await self._ticket(caller, visitor, user, asked)) is None:
                return sign_in_page(asked, oidc.sign_in)
            # A proxy that does not pass the body on leaves it empty.
            asked = asked._replace(body=await request.body() or None)
        return refusal_page(refused, ticket, asked, sign_in=oidc.sign_in)

    async def _decide(self, caller: Caller, visitor: Visitor, request: Proxied) -> Decision:
        routed = route(visitor.state.policy.routes, request.method, request.uri)
        if any(map(_misleads, request.headers)):
            routed = Reason.AMBIGUOUS_PATH
        if isinstance(routed, Reason):
            path = Resource(type="kenward:path", id=request.uri.partition("?")[0])
            return await self._recorder.answer(
                caller, visitor, request.method, path, None, Outcome(Effect.DENY, (routed,))
            )
        resource = Resource(type=routed.type, id=routed.id, label=routed.label)
        return (await recorded([self._recorder.check(caller, visitor, routed.action, resource)]))[0]

    async def _ticket(self, caller: Caller, visitor: Visitor, user: OidcUser, asked: Asked) -> Ticket | None:
        """A strong login counts once, so it is kept for a request that will redeem it."""
        strong_ms = user.strong_ms if asked.redeems else None
        try:
            ticket = await issue_ticket(self._parts, caller.app, user.subject, user.login_id, strong_ms, "", "")
        except Refusal as refusal:
            if refusal.cause is Cause.LOGIN_ENDED:
                return None
            raise
        return Ticket(self._parts.signer.sign(ticket), ticket.enrols, visitor.shadowed)


def _misleads(header: str) -> bool:
    """Many servers read `_` as `-`, while a proxy replaces only the exact name."""
    folded = header.replace("_", "-")
    return folded in _OVERRIDES or (folded != header and folded.startswith("kenward-"))


def _passing(user: OidcUser, decision: Decision) -> Page:
    headers = {
        "Kenward-Subject": quote(user.subject, safe="@:/|+="),
        "Kenward-Trust": Trust(decision.trust).name.lower(),
        "Kenward-Decision": decision.id,
    }
    return Page("", 200, headers)
