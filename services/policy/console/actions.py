"""The changes that an operator can make. Each is a call of the admin API, which checks and audits it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from starlette.datastructures import URL
from starlette.responses import RedirectResponse, Response

from ...v1 import admin_pb2 as wire
from ...v1.model_pb2 import RollBackModelRequest
from ...v1.types_pb2 import Resource
from ..api.arguments import checked_name, checked_resource
from .pages import Asked, Page, View


@dataclass(frozen=True)
class Action:
    name: str
    call: Callable[[Asked], Awaitable[object]]
    done: str
    # With a warning, the operator is asked first, and shown these facts.
    warning: str = ""
    facts: Callable[[Asked], dict[str, str]] = lambda asked: {"Subject": asked.text("subject")}

    async def __call__(self, asked: Asked) -> Page | Response:
        if self.warning and not asked.text("confirmed"):
            return Page("confirm", action=self, facts=self.facts(asked), back=asked.back)
        await self.call(asked)
        return RedirectResponse(URL(asked.back).include_query_params(done=self.name), 303)


async def _issue_code(asked: Asked) -> Page:
    """The code is shown in the answer to the post, so it is in no address and no history."""
    request = wire.IssueEnrolmentCodeRequest(subject=asked.name("subject"))
    return Page("code", issued=await asked.admin.issue_enrolment_code(request, asked.caller), back=asked.back)


def _resource(asked: Asked) -> Resource:
    return Resource(type=asked.name("type"), id=asked.name("id"), label=asked.text("label"))


def _label_facts(asked: Asked) -> dict[str, str]:
    kind, key = asked.name("type"), asked.name("id")
    return {"Type": kind, "Id": key, "Label now": asked.state.label(kind, key) or "none"}


def _new_label_facts(asked: Asked) -> dict[str, str]:
    checked = checked_resource(asked.state.policy, _resource(asked), "resource")
    return _label_facts(asked) | {"New label": checked.label}


def _browser_facts(asked: Asked) -> dict[str, str]:
    subject, key = asked.text("subject"), asked.text("browser")
    browser, session = asked.state.browsers_of(subject).get(key), asked.state.sessions_by_browser.get(key)
    name = browser.name if browser else session.browser_name if session else "not known"
    return {"Subject": subject, "Browser": name, "Key": key}


def _session_facts(asked: Asked) -> dict[str, str]:
    session = asked.state.sessions.get(key := asked.text("session"))
    about = {"Subject": session.subject, "Browser": session.browser_name, "App": session.app} if session else {}
    return about | {"Session": key}


_CHANGES = (
    Action(
        "approve",
        lambda asked: asked.admin.approve(
            wire.ApproveRequest(subject=asked.name("subject"), code=asked.text("code")), asked.caller
        ),
        "The browser is approved, and now trusted.",
    ),
    Action(
        "revoke-browser",
        lambda asked: asked.admin.revoke_browser(
            wire.RevokeBrowserRequest(subject=asked.name("subject"), browser_id=asked.name("browser")), asked.caller
        ),
        "The browser is revoked.",
        "Its sessions and their logins end. It needs a step-up before it is trusted again.",
        _browser_facts,
    ),
    Action(
        "revoke-session",
        lambda asked: asked.admin.revoke_session(
            wire.RevokeSessionRequest(session_id=asked.name("session")), asked.caller
        ),
        "The session is revoked.",
        "Its login ends, with every session under it. An enrolled browser stays enrolled.",
        _session_facts,
    ),
    Action(
        "revoke-subject",
        lambda asked: asked.admin.revoke_subject(
            wire.RevokeSubjectRequest(subject=asked.name("subject")), asked.caller
        ),
        "The subject is revoked.",
        "The subject is denied everything, and loses every session, browser and code.",
    ),
    Action(
        "reinstate-subject",
        lambda asked: asked.admin.reinstate_subject(
            wire.ReinstateSubjectRequest(subject=asked.name("subject")), asked.caller
        ),
        "The subject is reinstated.",
        "The subject's grants count again. Each browser must step up anew.",
    ),
    Action(
        "set-label",
        lambda asked: asked.admin.set_labels(wire.SetLabelsRequest(resources=[_resource(asked)]), asked.caller),
        "The label is set.",
        "This changes who may open the resource, at once.",
        _new_label_facts,
    ),
    Action(
        "remove-label",
        lambda asked: asked.admin.remove_label(
            wire.RemoveLabelRequest(type=asked.name("type"), id=asked.name("id")), asked.caller
        ),
        "The label is removed.",
        "A resource with no label is closed to everyone.",
        _label_facts,
    ),
    Action(
        "roll-back",
        lambda asked: asked.models.roll_back_model(
            RollBackModelRequest(version=checked_name(asked.text("version"), "version")), asked.caller
        ),
        "That model now serves. Detectors follow within moments.",
        "Every detector swaps to this model. Verdicts that stand are not judged again.",
        lambda asked: {"Model": asked.text("version")},
    ),
)
ACTIONS: dict[str, View] = {"issue-code": _issue_code} | {action.name: action for action in _CHANGES}
NOTICES = {action.name: action.done for action in _CHANGES}
