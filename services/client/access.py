"""What an app's backend calls: decisions and sessions."""

from functools import cached_property

from ..v1 import decision_pb2, decision_pb2_grpc, session_pb2, session_pb2_grpc
from . import wire
from .connection import AsyncConnection
from .values import Decision, Login, OwnBrowsers, Resource, Standing, Ticket, Visit, Write


class AsyncClient(AsyncConnection):
    """Every method raises `KenwardError` when it has no answer. A refusal is a `Decision`, not an error."""

    @cached_property
    def _decisions(self) -> "decision_pb2_grpc.DecisionServiceAsyncStub":
        return decision_pb2_grpc.DecisionServiceStub(self._channel)

    @cached_property
    def _sessions(self) -> "session_pb2_grpc.SessionServiceAsyncStub":
        return session_pb2_grpc.SessionServiceStub(self._channel)

    async def check(self, visit: Visit, action: str, resource: Resource, *, at_least_revision: int = 0) -> Decision:
        """May this session do this to that resource?"""
        request = decision_pb2.CheckRequest(
            visit=wire.write_visit(visit),
            action=action,
            resource=wire.write_resource(resource),
            at_least_revision=at_least_revision,
        )
        return wire.read_decision((await self._call(self._decisions.Check, request)).decision)

    async def create_label(self, visit: Visit, action: str, resource: Resource) -> Write:
        """Stores a new resource's first label, if its creator may do the action at that label."""
        request = decision_pb2.CreateLabelRequest(
            visit=wire.write_visit(visit), action=action, resource=wire.write_resource(resource)
        )
        reply = await self._call(self._decisions.CreateLabel, request)
        return Write(wire.read_decision(reply.decision), reply.revision)

    async def start_session(self, subject: str, login: Login, *, identity: str = "", label: str = "") -> Ticket:
        """A one-time ticket for the agent. Raises with the cause `login_ended` if the login is over."""
        request = session_pb2.StartSessionRequest(
            subject=subject, login=wire.write_login(login), identity=identity, label=label
        )
        reply = await self._call(self._sessions.StartSession, request)
        return Ticket(reply.ticket, reply.enrols)

    async def end_session(self, subject: str, login_id: str) -> int:
        """Logout: ends the login and every session under it. Returns the revision."""
        request = session_pb2.EndSessionRequest(subject=subject, login_id=login_id)
        return (await self._call(self._sessions.EndSession, request)).revision

    async def get_session(self, visit: Visit) -> Standing | None:
        """Describes the visit's live session, for display. It decides nothing."""
        request = session_pb2.GetSessionRequest(visit=wire.write_visit(visit))
        reply = await self._call(self._sessions.GetSession, request)
        if not reply.HasField("session"):
            return None
        return Standing(
            session=wire.read_session(reply.session),
            grants=tuple(map(wire.read_grant, reply.grants)),
            ceiling=reply.ceiling if reply.HasField("ceiling") else None,
            verdict=reply.verdict,
        )

    async def list_own_browsers(self, visit: Visit) -> OwnBrowsers:
        """Allowed only to a trusted session with a fresh token."""
        request = session_pb2.ListOwnBrowsersRequest(visit=wire.write_visit(visit))
        reply = await self._call(self._sessions.ListOwnBrowsers, request)
        return OwnBrowsers(wire.read_decision(reply.decision), tuple(map(wire.read_browser, reply.browsers)))

    async def revoke_own_browser(self, visit: Visit, browser_id: str) -> Write:
        """Allowed only to a trusted session with a fresh token."""
        request = session_pb2.RevokeOwnBrowserRequest(visit=wire.write_visit(visit), browser_id=browser_id)
        reply = await self._call(self._sessions.RevokeOwnBrowser, request)
        return Write(wire.read_decision(reply.decision), reply.revision)
