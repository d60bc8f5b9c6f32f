"""SessionService."""

from ...common.callers import Caller, Scope
from ...common.errors import Cause, Refusal
from ...common.rpc_server import rpc
from ...v1 import session_pb2 as wire
from ...v1.types_pb2 import Grant
from ..checks import OWN_BROWSERS, Asked, for_own_browsers
from ..parts import Parts
from ..recording import Recorder
from ..rule.decide import Grants, clearance_of
from ..rule.policy import Policy
from ..rule.terms import Effect, Reason, Trust
from ..sessions.opening import issue_ticket
from ..sessions.revocation import end_login, revoke_browser
from ..subjects import refuse_revoked
from ..visits import Visits
from .arguments import checked_label, checked_name, invalid
from .views import browser_views, session_view

_MAYBE_COPIED = (Reason.OTHER_NETWORK, Reason.OTHER_USER_AGENT)


class SessionApi:
    def __init__(self, parts: Parts, visits: Visits, recorder: Recorder) -> None:
        self._parts = parts
        self._visits = visits
        self._recorder = recorder

    @rpc(Scope.SESSIONS)
    async def start_session(self, request: wire.StartSessionRequest, caller: Caller) -> wire.StartSessionResponse:
        name, login = checked_name(request.subject, "subject"), request.login
        checked_name(login.id, "login.id")
        if login.strong and not login.HasField("time"):
            raise invalid("a strong login needs login.time")
        state = await self._parts.replica.sync()
        if subject := state.subjects.get(name):
            refuse_revoked(subject)
        same_login = [one for one in state.sessions_of(name) if (one.app, one.login_id) == (caller.app, login.id)]
        if same_login and not (request.identity or request.label):
            # The ticket on a renewal page must not raise a session that was opened at a lower label.
            latest = max(same_login, key=lambda session: session.active_ms)
            identity, label = latest.identity, latest.label
        else:
            identity, label = _acting(state.policy, subject.grants if subject else {}, request)
        strong_ms = login.time.seconds * 1000 + login.time.nanos // 1_000_000 if login.strong else None
        ticket = await issue_ticket(self._parts, caller.app, name, login.id, strong_ms, identity, label)
        return wire.StartSessionResponse(
            ticket=self._parts.signer.sign(ticket), enrols=ticket.enrols, shadow=caller.app in state.policy.shadow
        )

    @rpc(Scope.SESSIONS)
    async def end_session(self, request: wire.EndSessionRequest, caller: Caller) -> wire.EndSessionResponse:
        name, login_id = checked_name(request.subject, "subject"), checked_name(request.login_id, "login_id")
        async with self._parts.writer.write(caller.id) as write:
            await end_login(write, caller.app, name, login_id, "logout")
        return wire.EndSessionResponse(revision=write.revision)

    @rpc(Scope.SESSIONS)
    async def get_session(self, request: wire.GetSessionRequest, caller: Caller) -> wire.GetSessionResponse:
        visitor = await self._visits.examine(caller.app, request.visit)
        state, session, reply = visitor.state, visitor.session, wire.GetSessionResponse()
        if session is None or (visitor.refusal and visitor.refusal.reasons[0] in _MAYBE_COPIED):
            return reply
        for identity, override in visitor.grants.items():
            clearance = clearance_of(state.policy, identity, override, session.label)
            reply.grants.append(Grant(identity=identity, clearance=clearance.text if clearance else ""))
        if visitor.trust is not Trust.TRUSTED:
            ceiling = state.policy.ceilings.get(visitor.trust)
            reply.ceiling = ceiling.text if ceiling else ""
        reply.session.CopyFrom(session_view(state, session))
        browsers = state.browsers_of(session.subject)
        browser = browsers.get(session.browser_id) or browsers.get(session.resembles)
        reply.verdict = browser.verdict if browser else ""
        return reply

    @rpc(Scope.SESSIONS)
    async def list_own_browsers(
        self, request: wire.ListOwnBrowsersRequest, caller: Caller
    ) -> wire.ListOwnBrowsersResponse:
        visitor = await self._visits.examine(caller.app, request.visit)
        outcome = for_own_browsers(visitor)
        browsers = browser_views(visitor.state, request.visit.subject) if outcome.effect is Effect.ALLOW else []
        decision = await self._recorder.answer(caller, visitor, Asked("list", OWN_BROWSERS), None, outcome)
        return wire.ListOwnBrowsersResponse(decision=decision, browsers=browsers)

    @rpc(Scope.SESSIONS)
    async def revoke_own_browser(
        self, request: wire.RevokeOwnBrowserRequest, caller: Caller
    ) -> wire.RevokeOwnBrowserResponse:
        await self._visits.examine(caller.app, request.visit)  # anything slow happens here, outside the write
        async with self._parts.writer.write(caller.id) as write:
            visitor = await self._visits.examine(caller.app, request.visit)
            outcome = for_own_browsers(visitor)
            if outcome.effect is Effect.ALLOW and (subject := visitor.subject):
                browser = write.state.browsers_of(subject.id).get(request.browser_id)
                if browser is None:
                    raise Refusal(Cause.NOT_FOUND, "this subject has no such browser")
                await revoke_browser(write, subject, browser)
            asked = Asked("revoke", OWN_BROWSERS, request.browser_id)
            decision = await self._recorder.answer(caller, visitor, asked, None, outcome)
        return wire.RevokeOwnBrowserResponse(decision=decision, revision=write.revision)


def _acting(policy: Policy, grants: Grants, request: wire.StartSessionRequest) -> tuple[str, str]:
    """The one identity, if any, that the session acts under, and its lower label."""
    identity = request.identity
    if not identity and (policy.no_write_down or request.label):
        if len(grants) > 1:
            raise invalid(f"name the identity that this session acts under: {' or '.join(grants)}")
        identity = next(iter(grants), "")
    if identity and identity not in grants:
        raise invalid(f'this subject does not hold the identity "{identity[:256]}"')
    if not request.label:
        return identity, ""
    label = checked_label(policy, request.label, "label").text
    if clearance_of(policy, identity, grants.get(identity), label) is None:
        raise invalid(f'the clearance of this subject does not dominate "{label}"')
    return identity, label
