"""PrivacyService."""

import asyncio
from collections.abc import Sequence
from functools import partial

import structlog

from ...common.callers import Caller, Scope
from ...common.errors import Refusal
from ...common.exporting import Page, next_page
from ...common.rpc_client import Peer
from ...common.rpc_server import rpc
from ...v1 import privacy_pb2 as wire
from ...v1.privacy_pb2_grpc import SubjectDataServiceStub
from ..parts import Parts
from ..privacy.erasure import erase_subject
from ..privacy.export import sources
from ..subjects import existing_subject

log = structlog.get_logger(__name__)

_admin = rpc(Scope.ADMIN)


class PrivacyApi:
    def __init__(self, parts: Parts, peers: Sequence[Peer]) -> None:
        self._parts = parts
        self._peers = peers

    @_admin
    async def export_subject(self, request: wire.ExportSubjectRequest, caller: Caller) -> wire.ExportSubjectResponse:
        subject = existing_subject(await self._parts.replica.sync(), request.subject)
        # The tag shows that the first page was asked for, and so audited.
        audited = self._parts.secret.tag("export", f"{caller.id} {subject.pseudonym}".encode())
        if not request.page_token.startswith(audited):
            async with self._parts.writer.write(caller.id) as write:
                write.audit("export_subject", subject)
        theirs = (partial(_export_from, peer, subject.pseudonym) for peer in self._peers)
        data, token = await next_page(
            [*sources(self._parts, subject), *theirs], request.page_token.removeprefix(audited)
        )
        return wire.ExportSubjectResponse(data=data, next_page_token=token and audited + token)

    @_admin
    async def erase_subject(self, request: wire.EraseSubjectRequest, caller: Caller) -> wire.EraseSubjectResponse:
        async with self._parts.writer.write(caller.id) as write:
            subject = existing_subject(write.state, request.subject)
            await erase_subject(write, subject)
        done = await asyncio.gather(*(_erase_from(peer, subject.pseudonym) for peer in self._peers))
        pending = [peer.name for peer, erased in zip(self._peers, done, strict=True) if not erased]
        return wire.EraseSubjectResponse(revision=write.revision, pending=pending)


async def _export_from(peer: Peer, pseudonym: str, token: str) -> Page:
    request = wire.ExportDataRequest(pseudonym=pseudonym, page_token=token)
    reply = await peer.call(SubjectDataServiceStub(peer.channel).ExportData, request)
    return reply.data, reply.next_page_token


async def _erase_from(peer: Peer, pseudonym: str) -> bool:
    try:
        await peer.call(SubjectDataServiceStub(peer.channel).EraseData, wire.EraseDataRequest(pseudonym=pseudonym))
    except Refusal as refusal:
        log.warning("erasure left to the topic", service=peer.name, cause=str(refusal))
        return False
    return True
