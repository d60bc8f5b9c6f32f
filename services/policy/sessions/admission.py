"""Lets in a request from the agent: its proof must be genuine, recent and new."""

import hmac
from dataclasses import dataclass

import ua_parser

from ...common.agent_messages import AgentMessage, read_agent_message
from ...common.clock import MINUTE
from ...common.errors import Cause, Refusal
from ...common.proofs import verify_proof
from ...common.runtime import Runtime
from ...common.store import Database
from ...v1.browser_pb2 import AgentRequest
from ..root_secret import RootSecret
from .binding import Place, place_of
from .one_time import spend
from .standing import Fingerprint

_NONCE_MS = 2 * MINUTE
# Something spent is remembered this long past its expiry, for replicas whose clocks differ.
CLOCK_MARGIN_MS = 10 * MINUTE


@dataclass(frozen=True, slots=True)
class Admitted:
    browser_id: str
    message: AgentMessage
    shown: Fingerprint
    place: Place
    user_agent: str
    token: str

    @property
    def browser_name(self) -> str:
        browser, system = ua_parser.parse_user_agent(self.user_agent), ua_parser.parse_os(self.user_agent)
        name = (browser.family if browser else "Unknown browser") + (f" on {system.family}" if system else "")
        return "".join(filter(str.isprintable, name))[:80]


class Admission:
    def __init__(self, runtime: Runtime, database: Database, secret: RootSecret) -> None:
        self._origins = runtime.settings.required_origins()
        self._clock = runtime.clock
        self._database = database
        self._secret = secret

    async def admit(self, request: AgentRequest, call: str) -> Admitted:
        proof = verify_proof(request.proof, request.body, call, self._origins)
        message = read_agent_message(request.body)
        place = place_of(self._secret, request.address)
        if not self._is_recent(proof.nonce):
            raise Refusal(Cause.NONCE_NEEDED, "sign again with this nonce", {"dpop-nonce": self.nonce()})
        async with self._database.write() as connection:
            if not await spend(self._database, connection, proof.id, self._clock() + CLOCK_MARGIN_MS):
                raise Refusal(Cause.PROOF_USED, "this key proof was used before")
        shown = fingerprint_of(self._secret, message.capture)
        return Admitted(proof.browser_id, message, shown, place, request.user_agent[:1024], request.token)

    def nonce(self) -> str:
        return self._nonce_at(str(self._clock()))

    def _nonce_at(self, time_ms: str) -> str:
        return f"{time_ms}.{self._secret.tag('nonce', time_ms.encode())}"

    def _is_recent(self, nonce: str) -> bool:
        time_ms = nonce.partition(".")[0]
        genuine = hmac.compare_digest(nonce.encode(), self._nonce_at(time_ms).encode())
        return genuine and abs(self._clock() - int(time_ms)) < _NONCE_MS


def fingerprint_of(secret: RootSecret, capture: bytes) -> Fingerprint:
    return Fingerprint(capture, secret.tag("fingerprint", capture, 12))
