"""The pages that show and change documents."""

import asyncio
from dataclasses import dataclass, field, replace
from urllib.parse import quote

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from ..client import Effect
from .documents import DOCUMENTS, Attachment, Document
from .protection import own_form
from .site import Site


@dataclass(frozen=True)
class LibraryPages:
    site: Site
    documents: dict[str, Document] = field(default_factory=lambda: {each.id: each for each in DOCUMENTS})

    async def index(self, request: Request) -> Response:
        documents = list(self.documents.values())
        decisions = await asyncio.gather(
            *(self.site.check(request, "read", document.resource) for document in documents)
        )
        for decision in decisions:
            if decision.effect is Effect.RENEW or decision.session_over:
                return await self.site.refuse(request, decision, "Documents")
        return await self.site.page(request, "index.html", rows=list(zip(documents, decisions, strict=True)))

    async def read(self, request: Request) -> Response:
        document = self._find(request)
        decision = await self.site.check(request, "read", document.resource)
        if not decision.allowed:
            return await self.site.refuse(request, decision, document.title)
        return await self.site.page(request, "document.html", document=document, decision=decision)

    async def write(self, request: Request) -> Response:
        document = self._find(request)
        if not document.editable:
            raise HTTPException(405, "This document cannot be edited.")
        # Before the body is read: by the end of a slow upload, the token that came with it is too old.
        decision = await self.site.check(request, "write", document.resource)
        async with own_form(request) as form:
            if not decision.allowed:
                return await self.site.refuse(request, decision, document.title)
            text, upload = form.get("text"), form.get("attachment")
            if not isinstance(text, str):
                raise HTTPException(400, "The form has no text.")
            if isinstance(upload, UploadFile) and upload.filename:
                document = replace(document, attachment=Attachment(upload.filename, await upload.read()))
        self.documents[document.id] = replace(document, text=text.replace("\r\n", "\n"))
        return RedirectResponse(f"/documents/{document.id}?saved=1", 303)

    async def download(self, request: Request) -> Response:
        document = self._find(request)
        decision = await self.site.check(request, "read", document.resource)
        if not decision.allowed:
            return await self.site.refuse(request, decision, document.title)
        if document.attachment is None:
            raise HTTPException(404, "This document has no attachment.")
        disposition = f"attachment; filename*=UTF-8''{quote(document.attachment.name, safe='')}"
        headers = {"Content-Disposition": disposition}
        return Response(document.attachment.content, 200, headers, "application/octet-stream")

    def _find(self, request: Request) -> Document:
        if document := self.documents.get(request.path_params["id"]):
            return document
        raise HTTPException(404, "There is no such document.")
