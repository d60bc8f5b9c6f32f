"""ProfileService."""

import asyncio
from dataclasses import asdict

from ...common.callers import Caller, Scope
from ...common.clock import Clock
from ...common.rpc_server import rpc
from ...common.store import Database
from ...learning.behaviour.following import ACTIVITY
from ...learning.behaviour.rhythm import rhythm_of
from ...learning.behaviour.terms import Input
from ...v1 import behaviour_pb2 as wire
from .profiles import ProfileStore, Senses


class ProfileApi:
    def __init__(self, database: Database, store: ProfileStore, senses: Senses, clock: Clock) -> None:
        self._database = database
        self._store = store
        self._senses = senses
        self._clock = clock

    @rpc(Scope.POLICY)
    async def describe_profile(
        self, request: wire.DescribeProfileRequest, caller: Caller
    ) -> wire.DescribeProfileResponse:
        async with self._database.read() as connection:
            stored = await self._store.of(connection, [request.pseudonym], [*Input, ACTIVITY])
        own = {name: one.arrays for (_, name), one in stored.items()}
        rhythm = await asyncio.to_thread(rhythm_of, own.get(ACTIVITY, {}), self._clock())
        fields = asdict(rhythm)
        fields["periodogram"] = [power for _, power in rhythm.periodogram]
        profile = wire.Profile(rhythm=wire.Rhythm(**fields))
        for input in (one for one in Input if one in own):
            sense = await self._senses.of(input)
            features = [
                wire.Feature(name=what, weight=weight)
                if isinstance(what, str)
                else wire.Feature(key=what, weight=weight)
                for what, weight in sense.top_features(request.pseudonym, own[input])
            ]
            profile.inputs.add(input=input, samples=sense.size(own[input]), features=features)
        return wire.DescribeProfileResponse(profile=profile)
