"""Puts the console together: the login, limits, headers and errors around its pages and actions."""

import asyncio
import time
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import Receive, Scope, Send

from ...common.callers import Authenticate
from ...common.errors import Cause, Refusal
from ...common.http_server import serving_http
from ...common.logs import REQUEST_ID_HEADER, as_refusal, begin_request
from ..api.admin import AdminApi
from ..api.behaviour import BehaviourApi
from ..api.models import ModelApi
from ..parts import Parts
from . import labels, models, records, shadow, subjects
from .actions import ACTIONS
from .actors import Actors
from .forms import read_form
from .logins import Logins, Operator
from .pages import Asked, Page, View
from .rendering import Renderer

_VIEWS: dict[str, View] = {
    "decisions": records.decisions,
    "changes": records.changes,
    "record": records.record,
    "policy": records.policy,
    "subjects": subjects.subjects,
    "subject": subjects.subject,
    "behaviour": subjects.behaviour,
    "enrolments": subjects.enrolments,
    "labels": labels.labels,
    "shadow": shadow.shadow,
    "models": models.models,
    "report": models.report,
}
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "cache-control": "no-store",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    # Under `no-referrer`, a browser sends `Origin: null` with a form.
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
}
_STATIC = {"console.css": "text/css", "mark.svg": "image/svg+xml"}
_OWN_STATUS = {Cause.KEY_INVALID: 401, Cause.SCOPE_MISSING: 403}


def serving_console(
    parts: Parts, authenticate: Authenticate, admin: AdminApi, models: ModelApi, behaviour: BehaviourApi
) -> AbstractAsyncContextManager[int]:
    settings, console = parts.runtime.settings, Console(parts, authenticate, admin, models, behaviour)
    return serving_http(console, settings.host, settings.console_port, settings, for_browsers=True)


class Console:
    def __init__(
        self, parts: Parts, authenticate: Authenticate, admin: AdminApi, models: ModelApi, behaviour: BehaviourApi
    ) -> None:
        self._parts = parts
        self._admin = admin
        self._models = models
        self._behaviour = behaviour
        self._actors = Actors(parts)
        self._logins = Logins(parts, authenticate)
        self._render = Renderer(self._logins.base).render
        folder = Path(__file__).with_name("static")
        self._static = {f"/static/{name}": ((folder / name).read_bytes(), kind) for name, kind in _STATIC.items()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, request, request_id = time.perf_counter(), Request(scope, receive), begin_request(None)
        # As with a gRPC call, a write runs to its end when its caller hangs up.
        response = await asyncio.shield(self._answer(request))
        for name, value in (_HEADERS | {REQUEST_ID_HEADER: request_id}).items():
            response.headers.setdefault(name, value)
        self._parts.runtime.metrics.request_seconds.labels("console").observe(time.perf_counter() - started)
        await response(scope, receive, send)

    async def _answer(self, request: Request) -> Response:
        path, operator = request.scope["path"], None
        name = path.removeprefix(self._logins.base).removeprefix("/")
        try:
            if request.method not in ("GET", "HEAD", "POST"):
                raise Refusal(Cause.METHOD_NOT_ALLOWED, "use GET or POST", {"allow": "GET, HEAD, POST"})
            if path in self._static:
                content, kind = self._static[path]
                return Response(content, media_type=kind)
            if (request.method, path) == ("POST", "/login"):
                return await self._log_in(request)
            if path.startswith(self._logins.base):
                operator = await self._logins.operator(request)
            if operator is None:
                if request.method == "POST":
                    ended = Refusal(Cause.NO_SESSION, "your login has ended, so nothing was changed")
                    return await self._login_page(request, "", ended)
                query = request.scope["query_string"].decode("latin-1")
                return await self._login_page(request, f"{name}?{query}".rstrip("?") if name in _VIEWS else "")
            return await self._for_operator(request, name, operator)
        except Exception as error:
            return await self._refused(error, Page("error"), operator)

    async def _for_operator(self, request: Request, name: str, operator: Operator) -> Response:
        posted = request.method == "POST"
        fields = (await read_form(request, operator.csrf)).fields if posted else dict(request.query_params)
        if posted and name == "logout":
            await self._logins.log_out(operator, response := RedirectResponse("/", 303))
            return response
        view = ACTIONS.get(name) if posted else _VIEWS.get(name or "decisions")
        if view is None:
            raise Refusal(Cause.NOT_FOUND, "there is no such page")
        if posted and not operator.may_change:
            raise Refusal(Cause.SCOPE_MISSING, "a key with the scope audit can change nothing")
        asked = Asked(self._parts, self._admin, self._models, self._behaviour, self._actors, operator.caller, fields)
        try:
            answer = await view(asked)
        except Refusal as refusal:
            return await self._refused(refusal, Page("error", back=asked.back if posted else ""), operator)
        if isinstance(answer, Page):
            answer = await self._render(answer, operator=operator, fields=fields, here=name or "decisions")
        self._logins.keep(operator.login, answer)
        return answer

    async def _log_in(self, request: Request) -> Response:
        wanted = ""
        try:
            form = await read_form(request, self._logins.login_csrf(self._logins.nonce(request)))
            wanted = form.fields.get("next", "")
            login = await self._logins.log_in(request, form)
        except Refusal as refusal:
            return await self._login_page(request, wanted, refusal)
        response = RedirectResponse(self._logins.base + (wanted or "decisions"), 303)
        self._logins.keep(login, response)
        return response

    async def _login_page(self, request: Request, wanted: str, refusal: Refusal | None = None) -> Response:
        nonce = self._logins.nonce(request)
        page = Page("login", csrf=self._logins.login_csrf(nonce), next=wanted)
        response = await (self._refused(refusal, page, None) if refusal else self._render(page))
        self._logins.keep_nonce(nonce, response)
        return response

    async def _refused(self, error: Exception, page: Page, operator: Operator | None) -> Response:
        refusal = as_refusal(error, "console")
        self._parts.runtime.metrics.refusals.labels("console", refusal.cause).inc()
        response = await self._render(page, operator=operator, refusal=refusal)
        response.status_code = _OWN_STATUS.get(refusal.cause, refusal.cause.http_status)
        response.headers.update(refusal.headers)
        return response
