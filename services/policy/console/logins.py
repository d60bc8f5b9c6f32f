"""Who is at the console. A login is a signed cookie that names an API key, so any replica can check it."""

import re
import secrets
from dataclasses import dataclass

import structlog
from starlette.requests import Request
from starlette.responses import Response

from ...common.addresses import client_address
from ...common.callers import Authenticate, Caller, Scope, configured_caller
from ...common.clock import HOUR, MINUTE
from ...common.errors import Cause, Refusal
from ...common.rates import RateLimit
from ...common.statements import Forged, Statement
from ..parts import Parts
from ..sessions.one_time import is_spent, one_time_id, spend
from .forms import Form

log = structlog.get_logger(__name__)

_IDLE_MS, _LONGEST_MS = 30 * MINUTE, 8 * HOUR
_COOKIE, _NONCE_COOKIE = "kenward-console", "kenward-console-form"
_CONFIGURED = configured_caller(Scope.ADMIN)


class Login(Statement, frozen=True):
    TYPE = "kenward-console+jwt"

    id: str
    caller_id: str
    # Of KENWARD_ADMIN_KEY, which keeps its id when it is replaced.
    key_tag: str = ""
    https: bool = False
    start_ms: int
    active_ms: int

    @property
    def ended_id(self) -> str:
        return one_time_id("console logout", self.id)


@dataclass(frozen=True)
class Operator:
    login: Login
    caller: Caller
    csrf: str

    @property
    def name(self) -> str:
        return "KENWARD_ADMIN_KEY" if self.caller == _CONFIGURED else self.caller.app

    @property
    def may_change(self) -> bool:
        return Scope.ADMIN in self.caller.scopes


class Logins:
    def __init__(self, parts: Parts, authenticate: Authenticate) -> None:
        self._parts = parts
        self._authenticate = authenticate
        self._clock = parts.runtime.clock
        self._attempts = RateLimit(0.5, 10, self._clock)
        settings = parts.runtime.settings
        self._configured_tags = set(map(self._tag, settings.accepted("admin_key") if settings.admin_key else ()))
        # A browser sends a cookie to every port of a host, but only under its path. So the pages live under one
        # that another server on localhost cannot guess, and that only a login reveals.
        self.base = f"/{parts.secret.tag('console path', b'', 9)}/"

    async def log_in(self, request: Request, form: Form) -> Login:
        proxies, peer = self._parts.runtime.settings.trusted_proxies, request.scope["client"][0]
        address = client_address(peer, request.headers.getlist("x-forwarded-for"), proxies)
        self._attempts.take(address.packed[:8])  # one IPv6 client has a whole /64
        caller = await self._authenticate(key := form.fields.get("key", "").strip())
        if caller is None or caller.scopes.isdisjoint((Scope.ADMIN, Scope.AUDIT)):
            log.warning("console login refused", address=str(address))
            raise Refusal(Cause.KEY_INVALID, "that is not an API key with the scope admin or audit")
        async with self._parts.writer.write(caller.id) as write:
            write.audit("console_login", address=str(address))
        return Login(
            id=secrets.token_urlsafe(16),
            caller_id=caller.id,
            key_tag=self._tag(key) if caller == _CONFIGURED else "",
            https=form.https,
            start_ms=write.now,
            active_ms=write.now,
        )

    async def operator(self, request: Request) -> Operator | None:
        try:
            login = await self._parts.signer.verify(Login, request.cookies.get(_COOKIE, ""))
        except Forged:
            return None
        if self._clock() >= min(login.active_ms + _IDLE_MS, login.start_ms + _LONGEST_MS):
            return None
        state = await self._parts.replica.sync()
        if key := state.api_keys.get(login.caller_id):
            caller = state.callers[key.hash]
        elif login.key_tag in self._configured_tags:
            caller = _CONFIGURED
        else:
            return None
        async with self._parts.database.read() as connection:
            if await is_spent(connection, login.ended_id):
                return None
        return Operator(login, caller, self._parts.secret.tag("console form", login.id.encode()))

    def keep(self, login: Login, response: Response) -> None:
        """Starts the idle time again."""
        signed = self._parts.signer.sign(login.model_copy(update={"active_ms": self._clock(), "key_id": 0}))
        response.set_cookie(_COOKIE, signed, path=self.base, secure=login.https, httponly=True, samesite="strict")

    async def log_out(self, operator: Operator, response: Response) -> None:
        login = operator.login
        async with self._parts.writer.write(login.caller_id) as write:
            await spend(write.database, write.connection, login.ended_id, login.start_ms + _LONGEST_MS + HOUR)
            write.audit("console_logout")
        response.delete_cookie(_COOKIE, self.base, secure=login.https, httponly=True, samesite="strict")

    def nonce(self, request: Request) -> str:
        """What the login form's token is tied to, before there is a login."""
        held = request.cookies.get(_NONCE_COOKIE, "")
        return held if re.fullmatch("[0-9a-f]{32}", held) else secrets.token_hex(16)

    def keep_nonce(self, nonce: str, response: Response) -> None:
        secure = self._parts.runtime.settings.tls_cert is not None
        response.set_cookie(_NONCE_COOKIE, nonce, secure=secure, httponly=True, samesite="strict")

    def _tag(self, key: str) -> str:
        return self._parts.secret.tag("console key", key.encode())

    def login_csrf(self, nonce: str) -> str:
        return self._parts.secret.tag("console login", nonce.encode())
