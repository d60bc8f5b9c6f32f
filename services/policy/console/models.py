"""The pages about models, which come from the trainer."""

from starlette.responses import HTMLResponse, Response

from ...common.errors import Cause, Refusal
from ...v1 import model_pb2 as wire
from .pages import ROWS, Asked, Page

# `sandbox` gives the report an origin of its own, so nothing in it can act as the operator.
_REPORT_POLICY = (
    "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'; form-action 'none'; base-uri 'none'; "
    "frame-ancestors 'none'"
)


async def models(asked: Asked) -> Page:
    first, run = asked.number("from"), None
    try:
        listed = (await asked.models.list_models(wire.ListModelsRequest(), asked.caller)).models
    except Refusal as refusal:
        if not refusal.passing:
            raise
        return Page("models", down=refusal)
    try:
        run = (await asked.models.get_training_run(wire.GetTrainingRunRequest(), asked.caller)).run
    except Refusal as refusal:
        if refusal.cause is not Cause.NOT_FOUND:
            raise
    following = first + ROWS if first + ROWS < len(listed) else None
    return Page("models", down=None, run=run, models=listed[first : first + ROWS], following=following)


async def report(asked: Asked) -> Response:
    found = await asked.models.get_model(wire.GetModelRequest(version=asked.name("version")), asked.caller)
    # A browser refuses a sandboxed page that also asks for an opener policy.
    headers = {"content-security-policy": _REPORT_POLICY, "cross-origin-opener-policy": "unsafe-none"}
    return HTMLResponse(found.report_html, headers=headers)
