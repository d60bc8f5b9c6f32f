"""Where the site meets Kenward: who is visiting, and what each refusal turns into."""

from dataclasses import dataclass
from datetime import datetime
from urllib.parse import urlencode

from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.templating import Jinja2Templates

from ..client import (
    AsyncClient,
    Decision,
    Effect,
    Login,
    Resource,
    Ticket,
    Visit,
    agent_tag,
    renewal_page,
)
from .protection import issue_csrf_token

STYLESHEET = "/static/site.css"


class SignedOutError(Exception):
    """The request has no login behind it."""


def current_login(request: Request) -> tuple[str, Login]:
    if "subject" not in request.session:
        raise SignedOutError
    id, strong, time = request.session["login"]
    return request.session["subject"], Login(id, strong, datetime.fromisoformat(time))


def remember_login(request: Request, subject: str, login: Login) -> None:
    request.session.clear()
    request.session.update(subject=subject, login=[login.id, login.strong, login.time.isoformat()])
    issue_csrf_token(request)


def current_visit(request: Request) -> Visit:
    subject, _ = current_login(request)
    address = request.client.host if request.client else ""
    return Visit.from_request(subject, cookies=request.cookies, headers=request.headers, address=address)


def page_to_return_to(request: Request) -> str:
    return request.url.path if request.method == "GET" else "/"


def sign_in_url(next: str, *, ended: bool) -> str:
    query = ({"next": next} if next != "/" else {}) | ({"ended": "1"} if ended else {})
    return f"/login?{urlencode(query)}".removesuffix("?")


def sign_out(request: Request) -> Response:
    ended = "subject" in request.session
    if ended:
        request.session.clear()
    return RedirectResponse(sign_in_url(page_to_return_to(request), ended=ended), 303)


@dataclass(frozen=True)
class Site:
    kenward: AsyncClient
    templates: Jinja2Templates

    async def check(self, request: Request, action: str, resource: Resource) -> Decision:
        return await self.kenward.check(current_visit(request), action, resource)

    async def ticket(self, request: Request) -> Ticket:
        return await self.kenward.start_session(*current_login(request))

    async def refuse(self, request: Request, decision: Decision, what: str) -> Response:
        if decision.session_over:
            return sign_out(request)
        if decision.effect is Effect.RENEW:
            page = renewal_page(
                decision,
                await self.ticket(request),
                method=request.method,
                headers=request.headers,
                body=await request.body(),
                sign_in=sign_in_url(page_to_return_to(request), ended=True),
                stylesheet=STYLESHEET,
            )
            return Response(page.body, page.status, page.headers)
        if decision.effect is Effect.STEP_UP:
            return await self.step_up(request, 403, decision=decision, what=what)
        return await self.page(request, "denied.html", 403, decision=decision, what=what)

    async def step_up(self, request: Request, status: int = 200, **context: object) -> Response:
        # A browser without IndexedDB has a new key on every page, and needs a session for it to step up.
        ticket = await self.ticket(request)
        return await self.page(request, "step_up.html", status, ticket=ticket, **context)

    async def page(
        self, request: Request, name: str, status: int = 200, ticket: Ticket | None = None, **context: object
    ) -> Response:
        """A page of a signed-in user, with the agent and the panel about this browser."""
        standing = await self.kenward.get_session(current_visit(request))
        agent = Markup(agent_tag(ticket))  # noqa: S704 - the client escapes it
        return self.render(request, name, status, standing=standing, agent=agent, **context)

    def render(self, request: Request, name: str, status: int = 200, **context: object) -> Response:
        context |= {"subject": request.session.get("subject"), "csrf": request.session.get("csrf")}
        return self.templates.TemplateResponse(request, name, context, status)
