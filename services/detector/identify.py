"""DetectorService."""

from ..common.callers import Caller, Scope
from ..common.rpc_server import rpc
from ..learning.events import checked_capture
from ..v1.detector_pb2 import IdentifyRequest, IdentifyResponse
from .comparisons import Comparer
from .references import References


class DetectorApi:
    def __init__(self, references: References, comparer: Comparer) -> None:
        self._comparer = comparer
        self._references = references

    @rpc(Scope.POLICY, max_bytes=128 * 1024)
    async def identify(self, request: IdentifyRequest, caller: Caller) -> IdentifyResponse:
        shown = checked_capture(request.capture)
        references = await self._references.of([request.pseudonym]) if request.browsers else {}
        pairs = [
            (browser_id, reference.fingerprint, shown)
            for (_, browser_id), reference in references.items()
            if reference.fingerprint and request.browsers.get(browser_id) == reference.step_up_revision
        ]
        comparisons = sorted(filter(None, await self._comparer.compare(pairs)), key=lambda one: -one.score)
        version = comparisons[0].model_version if comparisons else self._comparer.version
        return IdentifyResponse(comparisons=comparisons, model_version=version)
