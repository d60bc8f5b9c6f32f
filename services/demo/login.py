"""Signing in and out."""

from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from ..client import KenwardError, Login, local_path, opening_page
from .accounts import ACCOUNTS, PASSWORD
from .protection import issue_csrf_token, own_form, same_text
from .site import STYLESHEET, Site, current_login, remember_login, sign_in_url


@dataclass(frozen=True)
class LoginPages:
    site: Site
    second_factor: str

    async def show(self, request: Request) -> Response:
        return self._form(request)

    async def sign_in(self, request: Request) -> Response:
        async with own_form(request) as form:
            subject, password, factor = form.get("account"), form.get("password"), form.get("factor")
        if subject not in [account.name for account in ACCOUNTS] or not same_text(password, PASSWORD):
            return self._form(request, "That is not the account's password.", subject)
        if factor and not same_text(factor, self.second_factor):
            return self._form(request, "That is not the second factor shown in the terminal.", subject)

        await self._end_login(request)
        login = Login(strong=bool(factor))
        try:
            ticket = await self.site.kenward.start_session(str(subject), login)
        except KenwardError as error:
            if error.cause != "subject_revoked":
                raise
            return self._form(request, "This account has been revoked.", subject)
        remember_login(request, str(subject), login)
        next = local_path(request.query_params.get("next", "/"))
        page = opening_page(ticket, next, sign_in=sign_in_url(next, ended=True), stylesheet=STYLESHEET)
        return Response(page.body, page.status, page.headers)

    async def sign_out(self, request: Request) -> Response:
        async with own_form(request):
            await self._end_login(request)
        return RedirectResponse("/login", 303)

    async def _end_login(self, request: Request) -> None:
        if "subject" in request.session:
            subject, login = current_login(request)
            # First, so that the user is signed out of the site even when Kenward cannot be reached.
            request.session.clear()
            await self.site.kenward.end_session(subject, login.id)

    def _form(self, request: Request, problem: str = "", chosen: object = None) -> Response:
        issue_csrf_token(request)
        return self.site.render(
            request,
            "login.html",
            400 if problem else 200,
            accounts=ACCOUNTS,
            password=PASSWORD,
            problem=problem,
            chosen=chosen or ACCOUNTS[0].name,
        )
