"""Between the public values and their protobuf messages."""

from datetime import UTC, datetime

from google.protobuf.timestamp_pb2 import Timestamp

from ..v1 import admin_pb2, decision_pb2, model_pb2, session_pb2, types_pb2
from .admin_values import Difference, Model, TrainingRun
from .values import (
    Bound,
    Browser,
    Decision,
    Effect,
    Filter,
    Grant,
    Login,
    OwnBrowsers,
    Resource,
    Session,
    Standing,
    Trust,
    Visit,
    Write,
)

# A value from a newer server falls back to the one that opens least.
_EFFECTS = {
    types_pb2.EFFECT_ALLOW: Effect.ALLOW,
    types_pb2.EFFECT_STEP_UP: Effect.STEP_UP,
    types_pb2.EFFECT_RENEW: Effect.RENEW,
}
_TRUSTS = {types_pb2.TRUST_FAMILIAR: Trust.FAMILIAR, types_pb2.TRUST_TRUSTED: Trust.TRUSTED}


def write_visit(visit: Visit) -> types_pb2.Visit:
    return types_pb2.Visit(
        subject=visit.subject,
        token=visit.token,
        address=visit.address,
        user_agent=visit.user_agent,
        login_id=visit.login_id,
    )


def write_resource(resource: Resource) -> types_pb2.Resource:
    return types_pb2.Resource(type=resource.type, id=resource.id, label=resource.label)


def write_login(login: Login) -> session_pb2.Login:
    message = session_pb2.Login(id=login.id, strong=login.strong)
    message.time.FromDatetime(login.time)
    return message


def read_time(message: Timestamp) -> datetime | None:
    return message.ToDatetime(UTC) if message.seconds else None


def read_decision(message: types_pb2.Decision) -> Decision:
    return Decision(
        id=message.id,
        effect=_EFFECTS.get(message.effect, Effect.DENY),
        reasons=tuple(message.reasons),
        trust=_TRUSTS.get(message.trust, Trust.UNKNOWN),
        revision=message.revision,
        challenge=message.challenge,
    )


def read_filter(reply: decision_pb2.FilterResponse) -> Filter:
    bounds = tuple(Bound(tuple(one.levels), tuple(one.compartments), one.exact) for one in reply.bounds)
    return Filter(read_decision(reply.decision), bounds, reply.more_after_step_up)


def read_write(reply: decision_pb2.CreateLabelResponse | session_pb2.RevokeOwnBrowserResponse) -> Write:
    return Write(read_decision(reply.decision), reply.revision)


def read_standing(reply: session_pb2.GetSessionResponse) -> Standing | None:
    if not reply.HasField("session"):
        return None
    ceiling = reply.ceiling if reply.HasField("ceiling") else None
    return Standing(read_session(reply.session), tuple(map(read_grant, reply.grants)), ceiling, reply.verdict)


def read_own_browsers(reply: session_pb2.ListOwnBrowsersResponse) -> OwnBrowsers:
    return OwnBrowsers(read_decision(reply.decision), tuple(map(read_browser, reply.browsers)))


def read_difference(one: admin_pb2.Difference) -> Difference:
    before, after = (_EFFECTS.get(effect, Effect.DENY) for effect in (one.before, one.after))
    trust = _TRUSTS.get(one.trust, Trust.UNKNOWN)
    return Difference(one.subject, one.action, one.resource_type, one.label, trust, before, after, one.count)


def read_grant(message: types_pb2.Grant) -> Grant:
    return Grant(message.identity, message.clearance)


def read_browser(message: types_pb2.Browser) -> Browser:
    return Browser(
        id=message.id,
        name=message.name,
        enrolled=message.enrolled,
        revoked=message.revoked,
        verdict=message.verdict,
        step_up=message.step_up,
        step_up_time=read_time(message.step_up_time),
        seen_time=read_time(message.seen_time),
    )


def read_session(message: types_pb2.Session) -> Session:
    return Session(
        id=message.id,
        app=message.app,
        browser_id=message.browser_id,
        browser_name=message.browser_name,
        trust=_TRUSTS.get(message.trust, Trust.UNKNOWN),
        trust_reason=message.trust_reason,
        open_time=read_time(message.open_time),
        active_time=read_time(message.active_time),
    )


def read_run(run: model_pb2.TrainingRun) -> TrainingRun:
    return TrainingRun(run.id, run.outcome, run.message, run.progress, run.version, read_time(run.start_time))


def read_model(model: model_pb2.Model) -> Model:
    return Model(
        version=model.version,
        serving=model.serving,
        parent=model.parent,
        create_time=read_time(model.create_time),
        checksum=model.checksum,
        network=model.network,
        augmentation=model.augmentation,
        seed=model.seed,
        metrics=dict(sorted(model.metrics.items())),
    )
