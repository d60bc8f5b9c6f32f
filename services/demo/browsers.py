"""The pages about the user's browsers: stepping up, approving and revoking."""

from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from .protection import own_form
from .site import Site, current_visit


@dataclass(frozen=True)
class BrowserPages:
    site: Site

    async def step_up(self, request: Request) -> Response:
        return await self.site.step_up(request)

    async def index(self, request: Request) -> Response:
        own = await self.site.kenward.list_own_browsers(current_visit(request))
        if not own.decision.allowed:
            return await self.site.refuse(request, own.decision, "My browsers")
        browsers = sorted(own.browsers, key=lambda browser: (browser.revoked, not browser.enrolled))
        return await self.site.page(request, "browsers.html", browsers=browsers)

    async def revoke(self, request: Request) -> Response:
        visit = current_visit(request)
        async with own_form(request) as form:
            write = await self.site.kenward.revoke_own_browser(visit, str(form.get("browser", "")))
        if not write.decision.allowed:
            return await self.site.refuse(request, write.decision, "My browsers")
        return RedirectResponse("/browsers", 303)
