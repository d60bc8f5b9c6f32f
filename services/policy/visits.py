"""Works out what a visit's token is worth, before any resource is considered."""

from collections import OrderedDict
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

from ..common.clock import MINUTE, SECOND
from ..common.errors import Cause, Refusal
from ..common.statements import Forged
from ..v1 import types_pb2
from .parts import Parts
from .rule.decide import Grants, Outcome
from .rule.terms import Effect, Reason, Trust
from .sessions.binding import ROAMING_MS, Place, place_of
from .sessions.renewal import user_agent_tag
from .sessions.tokens import Challenge, Token
from .sessions.trust import TrustReason, trust_of
from .state.memory import State
from .state.records import Session, Subject

_CACHED, _LONGEST_SUBJECT = 65_536, 512
_CHALLENGE_MS = 2 * MINUTE


class Visit(NamedTuple):
    """As in types.proto, whose fields are decoded again at every reading."""

    subject: str
    token: str
    address: str
    user_agent: str
    login_id: str


@dataclass(slots=True)
class Visitor:
    """Use it in the turn of the event loop that made it: after an await, `state` may have moved on."""

    visit: Visit
    state: State
    now: int
    subject: Subject | None
    session: Session | None = None
    token: Token | None = None
    trust: Trust = Trust.UNKNOWN
    trust_reason: TrustReason = TrustReason.NO_SESSION
    refusal: Outcome | None = None  # the answer, whatever is asked
    challenge: str = ""
    shadowed: bool = False  # its app is in shadow mode
    token_optional: bool = False  # with no token it is decided as `unknown`, and not told to renew
    group_identities: tuple[str, ...] = ()  # from an ID token; a stored grant of the same identity wins
    recorded_as: bytes = b""  # what its audit records share, once it has one

    @property
    def grants(self) -> Grants:
        grants = self.subject.grants if self.subject else {}
        if self.group_identities:
            grants = dict.fromkeys(self.group_identities) | grants
        if self.session and (identity := self.session.identity):
            return {identity: grants[identity]} if identity in grants else {}
        return grants

    def refuse(self, effect: Effect, reason: Reason) -> "Visitor":
        self.refusal = Outcome(effect, (reason,))
        return self


class Visits:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._token_ms = parts.runtime.settings.token_seconds * SECOND
        self._tokens: OrderedDict[str, Token] = OrderedDict()
        self._place_of = lru_cache(_CACHED)(partial(place_of, parts.secret))
        self._user_agent_tag = lru_cache(4096)(partial(user_agent_tag, parts.secret))

    async def examine(
        self,
        app: str,
        visit: Visit | types_pb2.Visit,
        at_least_revision: int = 0,
        waited: bool = False,
        token_optional: bool = False,
    ) -> Visitor:
        """`waited`: the caller has already given that revision its time."""
        if not isinstance(visit, Visit):
            visit = Visit(visit.subject, visit.token, visit.address, visit.user_agent, visit.login_id)
        if not 0 < len(visit.subject) <= _LONGEST_SUBJECT:
            raise Refusal(Cause.INVALID_ARGUMENT, "visit.subject must name the user of the app, in at most 512 bytes")
        place = self._place_of(visit.address) if visit.token or not token_optional else None
        replica = self._parts.replica
        token = (self._tokens.get(visit.token) or await self._verified(visit.token)) if visit.token else None
        wanted = max(at_least_revision, token.revision if token else 0)
        hopeless = waited and replica.state.revision < at_least_revision
        reached = replica.state.revision >= wanted or (not hopeless and await replica.reach(wanted))

        state = replica.state
        visitor = Visitor(visit, state, self._parts.runtime.clock(), state.subjects.get(visit.subject))
        visitor.shadowed, visitor.token_optional = app in state.policy.shadow, token_optional
        if not replica.is_current():
            return visitor.refuse(Effect.DENY, Reason.REPLICA_STALE)
        if not reached:
            return visitor.refuse(Effect.DENY, Reason.REVISION_NOT_REACHED)
        if visitor.subject and visitor.subject.revoked:
            return visitor.refuse(Effect.DENY, Reason.SUBJECT_REVOKED)
        if not (visit.token and place):
            return visitor
        if token is None or not self._parts.signer.accepts(token.key_id):
            return visitor.refuse(Effect.DENY, Reason.TOKEN_INVALID)
        return self._with_session(visitor, app, token, place)

    async def _verified(self, text: str) -> Token | None:
        try:
            token = await self._parts.signer.verify(Token, text)
        except Forged:
            return None
        self._tokens[text] = token
        if len(self._tokens) > _CACHED:
            self._tokens.popitem(last=False)
        return token

    def _with_session(self, visitor: Visitor, app: str, token: Token, place: Place) -> Visitor:
        visitor.token = token
        session = visitor.state.sessions.get(token.session_id)
        if session is None:
            return visitor.refuse(Effect.DENY, Reason.SESSION_ENDED)
        if session.subject != visitor.visit.subject:
            return visitor.refuse(Effect.DENY, Reason.OTHER_SUBJECT)
        if session.app != app:
            return visitor.refuse(Effect.DENY, Reason.OTHER_APP)
        if visitor.visit.login_id not in ("", session.login_id):
            return visitor.refuse(Effect.RENEW, Reason.OTHER_LOGIN)
        if not self._parts.lifetimes.is_live(session, visitor.now):
            return visitor.refuse(Effect.DENY, Reason.SESSION_EXPIRED)

        visitor.session = session
        visitor.trust, visitor.trust_reason = trust_of(session, visitor.state.browsers_of(session.subject))
        age = visitor.now - token.issued_ms
        if token.covers.isdisjoint(place) and not (token.roaming and age < ROAMING_MS):
            challenge = Challenge(
                session_id=session.id,
                place=place,
                repeated=token.challenged and age < ROAMING_MS,
                expires_ms=visitor.now + _CHALLENGE_MS,
            )
            visitor.challenge = self._parts.signer.sign(challenge)
            return visitor.refuse(Effect.RENEW, Reason.OTHER_NETWORK)
        if token.user_agent != self._user_agent_tag(visitor.visit.user_agent):
            return visitor.refuse(Effect.RENEW, Reason.OTHER_USER_AGENT)
        if age >= self._token_ms:
            return visitor.refuse(Effect.RENEW, Reason.TOKEN_EXPIRED)
        # Two machines with one key share a session. A token is worth only the fingerprint that earned it.
        if token.fingerprint != session.fingerprint:
            return visitor.refuse(Effect.RENEW, Reason.TOKEN_SUPERSEDED)
        return visitor
