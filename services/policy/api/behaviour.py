"""BehaviourService."""

from ...common.accesses import usage_key
from ...common.callers import Caller, Scope
from ...common.rpc_client import Peer
from ...common.rpc_server import rpc
from ...v1 import behaviour_pb2 as wire
from ...v1.behaviour_pb2_grpc import ProfileServiceStub
from ..audit.lookup import Search
from ..parts import Parts
from ..subjects import existing_subject

_SEARCHED = 1000


class BehaviourApi:
    def __init__(self, parts: Parts, detector: Peer) -> None:
        self._parts = parts
        self._detector = detector

    @rpc(Scope.ADMIN)
    async def get_profile(self, request: wire.GetProfileRequest, caller: Caller) -> wire.GetProfileResponse:
        pseudonym = existing_subject(await self._parts.replica.sync(), request.subject).pseudonym
        describe = ProfileServiceStub(self._detector.channel).DescribeProfile
        profile = (await self._detector.call(describe, wire.DescribeProfileRequest(pseudonym=pseudonym))).profile
        if unnamed := [feature for one in profile.inputs for feature in one.features if not feature.name]:
            names = await self._names(pseudonym)
            for feature in unnamed:
                feature.name = names.get(feature.key, "")
        return wire.GetProfileResponse(profile=profile)

    async def _names(self, pseudonym: str) -> dict[int, str]:
        names = {}
        for entry in await self._parts.audit.search(Search(changes=False, pseudonym=pseudonym), _SEARCHED):
            asked = entry.record.decision
            names[usage_key(asked.resource_type, asked.action)] = f"{asked.action} any {asked.resource_type}"
            names[usage_key(asked.resource_type, asked.resource_id)] = f"{asked.resource_type} {asked.resource_id}"
        return names
