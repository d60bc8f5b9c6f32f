"""AdminService."""

import secrets
from dataclasses import replace

from ...common.callers import API_SCOPES, Caller, Scope, key_hash
from ...common.clock import DAY, SECOND
from ...common.errors import Cause, Refusal
from ...common.rpc_server import rpc
from ...v1 import admin_pb2 as wire
from ...v1.types_pb2 import Grant
from ..dead_letters import dead_letters_after, replay_dead_letter
from ..parts import Parts
from ..sessions import enrolment, revocation
from ..sessions.codes import Asker, CodeKind
from ..sessions.tokens import rotate_key
from ..state.records import ApiKey, Browser, StoredLabel
from ..subjects import existing_subject, grant_identities, refuse_revoked
from .arguments import checked_grant, checked_name, invalid
from .bulk import BulkCalls
from .policies import PolicyCalls
from .views import browser_views, session_view, timestamp

_LONGEST_CODE_DAYS = 30

_admin = rpc(Scope.ADMIN)


class AdminApi(PolicyCalls, BulkCalls):
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._write = parts.writer.write
        self._current = parts.replica.sync

    @_admin
    async def grant_identity(self, request: wire.GrantIdentityRequest, caller: Caller) -> wire.GrantIdentityResponse:
        async with self._write(caller.id) as write:
            grant_identities(write, [checked_grant(write.state.policy, request.subject, request.grant)])
        return wire.GrantIdentityResponse(revision=write.revision)

    @_admin
    async def remove_identity(self, request: wire.RemoveIdentityRequest, caller: Caller) -> wire.RemoveIdentityResponse:
        async with self._write(caller.id) as write:
            subject = existing_subject(write.state, request.subject)
            if request.identity not in subject.grants:
                raise Refusal(Cause.NOT_FOUND, f"that subject holds {', '.join(subject.grants) or 'no identity'}")
            kept = {name: override for name, override in subject.grants.items() if name != request.identity}
            write.put(replace(subject, grants=kept))
            write.audit("remove_identity", subject, identity=request.identity)
        return wire.RemoveIdentityResponse(revision=write.revision)

    @_admin
    async def get_subject(self, request: wire.GetSubjectRequest, caller: Caller) -> wire.GetSubjectResponse:
        state, now = await self._current(), self._parts.runtime.clock()
        subject = existing_subject(state, request.subject)
        live = [session for session in state.sessions_of(subject.id) if self._parts.lifetimes.is_live(session, now)]
        return wire.GetSubjectResponse(
            grants=[Grant(identity=name, clearance=override or "") for name, override in subject.grants.items()],
            revoked=subject.revoked,
            browsers=browser_views(state, subject.id),
            sessions=[session_view(state, session) for session in live],
        )

    @_admin
    async def revoke_subject(self, request: wire.RevokeSubjectRequest, caller: Caller) -> wire.RevokeSubjectResponse:
        async with self._write(caller.id) as write:
            await revocation.revoke_subject(write, existing_subject(write.state, request.subject))
        return wire.RevokeSubjectResponse(revision=write.revision)

    @_admin
    async def reinstate_subject(
        self, request: wire.ReinstateSubjectRequest, caller: Caller
    ) -> wire.ReinstateSubjectResponse:
        async with self._write(caller.id) as write:
            subject = existing_subject(write.state, request.subject)
            write.put(replace(subject, revoked=False))
            write.audit("reinstate_subject", subject)
        return wire.ReinstateSubjectResponse(revision=write.revision)

    @_admin
    async def get_label(self, request: wire.GetLabelRequest, caller: Caller) -> wire.GetLabelResponse:
        return wire.GetLabelResponse(label=(await self._current()).label(request.type, request.id) or "")

    @_admin
    async def remove_label(self, request: wire.RemoveLabelRequest, caller: Caller) -> wire.RemoveLabelResponse:
        async with self._write(caller.id) as write:
            label = write.state.label(request.type, request.id)
            if not label:
                raise Refusal(Cause.NOT_FOUND, "that resource has no stored label")
            write.put(StoredLabel(request.type, request.id, ""))
            write.audit("remove_label", type=request.type, id=request.id, earlier=label)
        return wire.RemoveLabelResponse(revision=write.revision)

    @_admin
    async def issue_enrolment_code(
        self, request: wire.IssueEnrolmentCodeRequest, caller: Caller
    ) -> wire.IssueEnrolmentCodeResponse:
        lifetime_ms = request.lifetime_seconds * SECOND or DAY
        if lifetime_ms > _LONGEST_CODE_DAYS * DAY:
            raise invalid(f"an enrolment code lasts at most {_LONGEST_CODE_DAYS} days")
        async with self._write(caller.id) as write:
            subject, expire_ms = existing_subject(write.state, request.subject), write.now + lifetime_ms
            refuse_revoked(subject)
            code = await self._parts.codes.issue(write, CodeKind.ENROLMENT, subject.id, expire_ms, Asker())
            write.audit("issue_enrolment_code", subject)
        return wire.IssueEnrolmentCodeResponse(code=code, expire_time=timestamp(expire_ms), revision=write.revision)

    @_admin
    async def approve(self, request: wire.ApproveRequest, caller: Caller) -> wire.ApproveResponse:
        async with self._write(caller.id) as write:
            await enrolment.approve(self._parts, write, existing_subject(write.state, request.subject), request.code)
        return wire.ApproveResponse(revision=write.revision)

    @_admin
    async def revoke_browser(self, request: wire.RevokeBrowserRequest, caller: Caller) -> wire.RevokeBrowserResponse:
        async with self._write(caller.id) as write:
            subject = existing_subject(write.state, request.subject)
            browser = write.state.browsers_of(subject.id).get(request.browser_id)
            if browser is None:
                # It never enrolled, and is known only by its session.
                session = write.state.sessions_by_browser.get(request.browser_id)
                if session is None or session.subject != subject.id:
                    raise Refusal(Cause.NOT_FOUND, "that subject has no such browser")
                browser = Browser(subject.id, session.browser_id, session.browser_name, session.open_ms)
            await revocation.revoke_browser(write, subject, browser)
        return wire.RevokeBrowserResponse(revision=write.revision)

    @_admin
    async def revoke_session(self, request: wire.RevokeSessionRequest, caller: Caller) -> wire.RevokeSessionResponse:
        async with self._write(caller.id) as write:
            session = write.state.sessions.get(request.session_id)
            if session is None:
                raise Refusal(Cause.NOT_FOUND, "there is no such session; it may have ended")
            await revocation.end_login(write, session.app, session.subject, session.login_id, "session_revoked")
        return wire.RevokeSessionResponse(revision=write.revision)

    @_admin
    async def create_api_key(self, request: wire.CreateApiKeyRequest, caller: Caller) -> wire.CreateApiKeyResponse:
        app, scopes = checked_name(request.app, "app"), sorted(set(request.scopes))
        if not scopes or not set(scopes) <= set(API_SCOPES):
            raise invalid(f"scopes must be one or more of {', '.join(API_SCOPES)}")
        key_id = secrets.token_hex(6)
        key = f"kw_{key_id}_{secrets.token_hex(24)}"
        async with self._write(caller.id) as write:
            write.put(ApiKey(key_id, key_hash(key), app, scopes, write.now))
            write.audit("create_api_key", id=key_id, app=app, scopes=",".join(scopes))
        return wire.CreateApiKeyResponse(id=key_id, key=key, revision=write.revision)

    @_admin
    async def list_api_keys(self, request: wire.ListApiKeysRequest, caller: Caller) -> wire.ListApiKeysResponse:
        keys = sorted((await self._current()).api_keys.values(), key=lambda key: key.create_ms)
        return wire.ListApiKeysResponse(
            keys=[
                wire.ApiKey(id=key.id, app=key.app, scopes=key.scopes, create_time=timestamp(key.create_ms))
                for key in keys
            ]
        )

    @_admin
    async def revoke_api_key(self, request: wire.RevokeApiKeyRequest, caller: Caller) -> wire.RevokeApiKeyResponse:
        async with self._write(caller.id) as write:
            key = write.state.api_keys.get(request.id)
            if key is None:
                raise Refusal(Cause.NOT_FOUND, "there is no API key with that id")
            write.remove(key)
            write.audit("revoke_api_key", id=key.id, app=key.app)
        return wire.RevokeApiKeyResponse(revision=write.revision)

    @_admin
    async def rotate_token_key(
        self, request: wire.RotateTokenKeyRequest, caller: Caller
    ) -> wire.RotateTokenKeyResponse:
        async with self._write(caller.id) as write:
            rotate_key(write, request.revoke_earlier)
        return wire.RotateTokenKeyResponse(revision=write.revision)

    @_admin
    async def list_dead_letters(
        self, request: wire.ListDeadLettersRequest, caller: Caller
    ) -> wire.ListDeadLettersResponse:
        page = await dead_letters_after(self._parts, request.after_id and checked_name(request.after_id, "after_id"))
        return wire.ListDeadLettersResponse(
            letters=[wire.StoredDeadLetter(id=key, letter=one) for key, one in page.items()]
        )

    @_admin
    async def replay_dead_letter(
        self, request: wire.ReplayDeadLetterRequest, caller: Caller
    ) -> wire.ReplayDeadLetterResponse:
        revision = await replay_dead_letter(self._parts, checked_name(request.id, "id"), caller.id)
        return wire.ReplayDeadLetterResponse(revision=revision)
