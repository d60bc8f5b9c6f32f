"""What a browser is compared with: its latest accepted fingerprint, with the gaps filled from its step-up's."""

import random
from itertools import permutations

import sqlalchemy as sa

from kenward.detector.references import Reference, References
from kenward.detector.tables import fingerprints
from kenward.learning.captures import read_capture
from kenward.v1.events_pb2 import BrowserRemoved, Change, FingerprintAccepted
from tests.captures import CHROMIUM, FIREFOX, altered
from tests.learning.machines import STOLEN, hiding

WHOLE = altered(CHROMIUM)
TRAVELLED = altered(CHROMIUM, timezone="Asia/Tokyo")
LESS = altered(CHROMIUM, timezone="Asia/Tokyo", webGlBasics=None)


def accepted(revision, step_up_revision, capture):
    event = FingerprintAccepted(step_up_revision=step_up_revision, capture=capture)
    return {"revision": revision, "fingerprint_accepted": event}


async def in_every_order(database, *events):
    """The references that result, whether the changes come singly, in one batch or twice."""
    references, results = References(database), set()
    for number, order in enumerate(permutations(events)):
        singly, together = ([Change(pseudonym=f"p{number}", browser_id=key, **e) for e in order] for key in "ab")
        for change in singly:
            await references.apply([change])
        for again in (together, singly + together):
            await references.apply(again)
            results.update((await references.of([f"p{number}"])).values())
    return results


async def test_a_fingerprint_that_shows_less_erases_nothing(kenward):
    events = accepted(1, 1, altered(FIREFOX)), accepted(2, 2, WHOLE), accepted(3, 2, WHOLE), accepted(4, 2, LESS)
    assert await in_every_order(kenward.database, *events) == {Reference(2, read_capture(TRAVELLED))}


async def test_a_step_up_starts_afresh(kenward):
    events = accepted(1, 1, WHOLE), accepted(2, 1, TRAVELLED), accepted(2, 2, LESS)
    assert await in_every_order(kenward.database, *events) == {Reference(2, read_capture(LESS))}


async def test_gaps_are_not_filled_from_an_earlier_step_up(kenward):
    events = accepted(1, 1, WHOLE), accepted(3, 2, LESS)
    assert await in_every_order(kenward.database, *events) == {Reference(2, read_capture(LESS))}


async def test_a_removed_browser_keeps_no_capture(kenward):
    events = accepted(1, 1, WHOLE), accepted(2, 1, LESS), {"revision": 3, "browser_removed": BrowserRemoved()}
    assert await in_every_order(kenward.database, *events) == {Reference(3, None)}
    rows = await kenward.database.rows(sa.select(fingerprints))
    assert {(row.capture, row.step_up_capture) for row in rows} == {(b"", b"")}


async def test_a_copied_profile_that_hides_its_graphics_card_does_not_displace_the_owner(kenward, owner):
    thief = kenward.agent(altered(CHROMIUM, **hiding(STOLEN, ["webGlBasics", "webGlExtensions"])), key=owner.key)
    assert (await kenward.log_in(agent=thief)).trust == "unknown"
    assert (await kenward.log_in(agent=owner)).trust == "trusted"


async def test_hiding_step_by_step_and_then_showing_other_values_gains_nothing(kenward, owner):
    """The thief replays the owner's capture less one more component each time, then uncovers its own."""
    rng = random.Random(1)
    thief = kenward.agent(key=owner.key)

    async def trust(values):
        kenward.clock.advance(seconds=10)
        thief.show(altered(CHROMIUM, **values))
        await kenward.log_in(agent=thief)
        await kenward.settle()
        return thief.trust

    for _ in range(6):
        order = rng.sample(list(STOLEN), len(STOLEN))
        for count in range(len(order)):
            await trust(hiding({}, order[: count + 1]))
        for count in range(len(order)):
            assert await trust(hiding(STOLEN, order[count + 1 :])) != "trusted", (order, count)
        await kenward.log_in(agent=owner, strong=True)
        assert owner.trust == "trusted"
