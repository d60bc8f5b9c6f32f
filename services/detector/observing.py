"""Handles observations: stores each, and compares it with the browser whose key signed it."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from ..common.bus import Message, Topic
from ..common.clock import DAY
from ..common.observations import ObservationReader
from ..common.runtime import Runtime
from ..common.store import Database
from ..learning.captures import read_capture
from ..v1.detector_pb2 import Comparison
from ..v1.events_pb2 import Change, Example, Observation, Verdict
from .comparisons import Comparer
from .references import References
from .tables import fingerprints, observations


class Sighting(NamedTuple):
    """A row of `observations`, but for `waiting`."""

    id: str
    pseudonym: str
    browser_id: str
    session_id: str
    step_up_revision: int
    received_ms: int
    capture: bytes


_FORGET_AT_ONCE = 5000
_READY = (
    sa.select(*(observations.c[name] for name in Sighting._fields))
    .join(
        fingerprints,
        (fingerprints.c.pseudonym == observations.c.pseudonym)
        & (fingerprints.c.browser_id == observations.c.browser_id)
        & (fingerprints.c.step_up_revision >= observations.c.step_up_revision),
    )
    .where(observations.c.waiting, observations.c.pseudonym.in_(sa.bindparam("pseudonyms", expanding=True)))
    .limit(500)
)


class Observer:
    """A batch that comes again stores nothing new, and repeats verdicts that policy has already applied."""

    def __init__(
        self,
        runtime: Runtime,
        database: Database,
        references: References,
        comparer: Comparer,
        reader: ObservationReader,
    ) -> None:
        self._comparer = comparer
        self._runtime = runtime
        self._database = database
        self._references = references
        self._reader = reader

    async def read(self, value: bytes) -> Sighting:
        signed = await self._reader.read(Observation.FromString(value))
        source = signed.source
        return Sighting(
            signed.id,
            source.pseudonym,
            source.browser_id,
            source.session_id,
            source.step_up_revision,
            signed.received_ms,
            signed.capture,
        )

    async def handle(self, sightings: Sequence[Sighting]) -> None:
        waiting = await self._judge(sightings)
        rows = [sighting._asdict() | {"waiting": sighting.id in waiting} for sighting in sightings]
        async with self._database.write() as connection:
            await connection.execute(self._database.insert_new(observations), rows)
        # Each side commits and then looks for the other, so a step-up that lands meanwhile is not missed.
        await self._judge_waiting({sighting.pseudonym for sighting in sightings if sighting.id in waiting})

    async def handle_changes(self, changes: Sequence[Change]) -> None:
        await self._references.apply(changes)
        await self._judge_waiting({change.pseudonym for change in changes})
        if examples := [_example(change) for change in changes if change.HasField("fingerprint_accepted")]:
            await self._runtime.bus.publish(Topic.EXAMPLES, examples)

    async def forget_old(self) -> None:
        oldest_ms = self._runtime.clock() - self._runtime.settings.observation_days * DAY
        # In parts, since a backlog removed at once would outlast the statement's deadline every time.
        old = sa.select(observations.c.id).where(observations.c.received_ms < oldest_ms).limit(_FORGET_AT_ONCE)
        removed = _FORGET_AT_ONCE
        while removed == _FORGET_AT_ONCE:
            async with self._database.write() as connection:
                removed = (await connection.execute(sa.delete(observations).where(observations.c.id.in_(old)))).rowcount

    async def _judge(self, sightings: Sequence[Sighting]) -> set[str]:
        """Publishes the verdicts, and gives the ids of the sightings that cannot be judged yet."""
        enrolled = [sighting for sighting in sightings if sighting.step_up_revision]
        references = await self._references.of({sighting.pseudonym for sighting in enrolled}) if enrolled else {}
        waiting, judged, pairs = set(), [], []
        for sighting in enrolled:
            reference = references.get((sighting.pseudonym, sighting.browser_id))
            if reference is None or reference.step_up_revision < sighting.step_up_revision:
                waiting.add(sighting.id)
            elif reference.fingerprint and reference.step_up_revision == sighting.step_up_revision:
                judged.append(sighting)
                pairs.append((sighting.browser_id, reference.fingerprint, read_capture(sighting.capture)))
        comparisons = await self._comparer.compare(pairs, only_verdicts=True)
        if verdicts := [_verdict(one, found) for one, found in zip(judged, comparisons, strict=True) if found]:
            await self._runtime.bus.publish(Topic.VERDICTS, verdicts)
        return waiting

    async def _judge_waiting(self, pseudonyms: Collection[str]) -> None:
        while pseudonyms and (rows := await self._database.rows(_READY, {"pseudonyms": list(pseudonyms)})):
            await self._judge([Sighting(*row) for row in rows])
            async with self._database.write() as connection:
                judged = observations.c.id.in_([row.id for row in rows])
                await connection.execute(sa.update(observations).where(judged).values(waiting=False))


def _verdict(sighting: Sighting, comparison: Comparison) -> Message:
    verdict = Verdict(
        observation_id=sighting.id,
        pseudonym=sighting.pseudonym,
        step_up_revision=sighting.step_up_revision,
        comparison=comparison,
    )
    return Message(sighting.pseudonym, verdict.SerializeToString())


def _example(change: Change) -> Message:
    """Only what policy accepted from a trusted browser is learned from."""
    example = Example(
        pseudonym=change.pseudonym,
        browser_id=change.browser_id,
        revision=change.revision,
        time_ms=change.time_ms,
        capture=change.fingerprint_accepted.capture,
    )
    return Message(change.pseudonym, example.SerializeToString())
