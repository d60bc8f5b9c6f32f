"""DetectorService."""

from ..common.callers import Caller, Scope
from ..common.rpc_server import rpc
from ..learning.events import checked_capture
from ..learning.matcher import MODEL_VERSION, compare
from ..v1.detector_pb2 import IdentifyRequest, IdentifyResponse
from .comparisons import to_wire
from .references import References


class DetectorApi:
    def __init__(self, references: References) -> None:
        self._references = references

    @rpc(Scope.POLICY, max_bytes=128 * 1024)
    async def identify(self, request: IdentifyRequest, caller: Caller) -> IdentifyResponse:
        shown = checked_capture(request.capture)
        references = await self._references.of([request.pseudonym]) if request.browsers else {}
        comparisons = [
            to_wire(browser_id, compare(reference.fingerprint, shown))
            for (_, browser_id), reference in references.items()
            if reference.fingerprint and request.browsers.get(browser_id) == reference.step_up_revision
        ]
        comparisons.sort(key=lambda comparison: -comparison.score)
        return IdentifyResponse(comparisons=comparisons, model_version=MODEL_VERSION)
