"""Each call that an app's backend makes: its request, and how its reply is read. Both clients are made from these."""

from collections.abc import Iterable

from ..v1 import decision_pb2, session_pb2
from ..v1.decision_pb2_grpc import DecisionServiceStub
from ..v1.session_pb2_grpc import SessionServiceStub
from . import wire
from .connection import Call
from .values import Decision, Filter, Login, OwnBrowsers, Resource, Standing, Ticket, Visit, Write


def check(visit: Visit, action: str, resource: Resource, *, at_least_revision: int = 0) -> Call[Decision]:
    """May this session do this to that resource?"""
    request = decision_pb2.CheckRequest(
        visit=wire.write_visit(visit),
        action=action,
        resource=wire.write_resource(resource),
        at_least_revision=at_least_revision,
    )
    return Call(DecisionServiceStub, "Check", request, lambda reply: wire.read_decision(reply.decision))


def check_batch(
    visit: Visit, items: Iterable[tuple[str, Resource]], *, at_least_revision: int = 0
) -> Call[list[Decision]]:
    """A decision for each of up to 1,000 actions and resources, in their order."""
    request = decision_pb2.CheckBatchRequest(visit=wire.write_visit(visit), at_least_revision=at_least_revision)
    for action, resource in items:
        request.items.add(action=action, resource=wire.write_resource(resource))
    return Call(
        DecisionServiceStub, "CheckBatch", request, lambda reply: list(map(wire.read_decision, reply.decisions))
    )


def filter(visit: Visit, action: str, resource_type: str, *, at_least_revision: int = 0) -> Call[Filter]:
    """The labels at which this session may do this, for a type in the policy's `labels_from_app`."""
    request = decision_pb2.FilterRequest(
        visit=wire.write_visit(visit), action=action, resource_type=resource_type, at_least_revision=at_least_revision
    )
    return Call(DecisionServiceStub, "Filter", request, wire.read_filter)


def create_label(visit: Visit, action: str, resource: Resource) -> Call[Write]:
    """Stores a new resource's first label, if its creator may do the action at that label."""
    request = decision_pb2.CreateLabelRequest(
        visit=wire.write_visit(visit), action=action, resource=wire.write_resource(resource)
    )
    return Call(DecisionServiceStub, "CreateLabel", request, wire.read_write)


def start_session(subject: str, login: Login, *, identity: str = "", label: str = "") -> Call[Ticket]:
    """A one-time ticket for the agent. Raises with the cause `login_ended` if the login is over."""
    request = session_pb2.StartSessionRequest(
        subject=subject, login=wire.write_login(login), identity=identity, label=label
    )
    return Call(
        SessionServiceStub, "StartSession", request, lambda reply: Ticket(reply.ticket, reply.enrols, reply.shadow)
    )


def end_session(subject: str, login_id: str) -> Call[int]:
    """Logout: ends the login and every session under it. Returns the revision."""
    request = session_pb2.EndSessionRequest(subject=subject, login_id=login_id)
    return Call(SessionServiceStub, "EndSession", request, lambda reply: int(reply.revision))


def get_session(visit: Visit) -> Call[Standing | None]:
    """Describes the visit's live session, for display. It decides nothing."""
    request = session_pb2.GetSessionRequest(visit=wire.write_visit(visit))
    return Call(SessionServiceStub, "GetSession", request, wire.read_standing)


def list_own_browsers(visit: Visit) -> Call[OwnBrowsers]:
    """Allowed only to a trusted session with a fresh token."""
    request = session_pb2.ListOwnBrowsersRequest(visit=wire.write_visit(visit))
    return Call(SessionServiceStub, "ListOwnBrowsers", request, wire.read_own_browsers)


def revoke_own_browser(visit: Visit, browser_id: str) -> Call[Write]:
    """Allowed only to a trusted session with a fresh token."""
    request = session_pb2.RevokeOwnBrowserRequest(visit=wire.write_visit(visit), browser_id=browser_id)
    return Call(SessionServiceStub, "RevokeOwnBrowser", request, wire.read_write)
