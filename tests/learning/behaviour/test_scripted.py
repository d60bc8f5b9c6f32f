import numpy as np
import pytest

from kenward.common.windows import Motion
from kenward.learning.behaviour.scripted import scripted


def pointer(places, ms=16, motion=Motion.MOVE):
    return np.column_stack([np.arange(len(places)) * ms, np.full(len(places), motion), np.round(places)]).astype(float)


def strokes(along, bend=0, tremor=0):
    """Simulated: from one random point to the next."""
    chance = np.random.default_rng(0)
    ends, along = chance.uniform(0, 1000, (100, 1, 2)), along[:, None]
    places = ends[:-1] + np.diff(ends, axis=0) * along + chance.normal(0, bend, (99, 1, 2)) * along * (1 - along)
    return (places + chance.normal(0, tremor, places.shape)).reshape(-1, 2)


def summaries(events, windows=40):
    recent, found = {}, []
    for window in np.array_split(events, windows):
        _, recent, summary = scripted({}, recent, window, True)
        found += [summary] * bool(summary)
        assert len(recent["moves"]) < 256
    return found


EVEN = np.linspace(0, 1, 50)
SCRIPTS = {
    "lines": strokes(np.linspace(0, 1, 12)),
    "crawl": strokes(np.linspace(0, 1, 400))[:4000],
    "eased curves": strokes(EVEN * (2 - EVEN), bend=600),
}
DIRECTIONS = np.random.default_rng(0).integers(-1, 2, (60, 2)).repeat(60, axis=0)
PEOPLE = {
    "a hand": pointer(strokes(EVEN * (2 - EVEN), bend=600, tremor=1)),
    "mouse keys": pointer(np.cumsum(DIRECTIONS * 5, axis=0)),
    "only clicks": pointer(SCRIPTS["lines"], motion=Motion.DOWN),
    "only scrolling": pointer(SCRIPTS["lines"], motion=Motion.SCROLL),
    "a fast mouse": pointer(SCRIPTS["crawl"], ms=1),
    "at rest": pointer(np.zeros((2000, 2))),
    "one steady push": pointer(np.vstack([strokes(EVEN, tremor=1)[:1024], np.outer(np.arange(250), (3, 1))])),
    "unsound numbers": pointer(np.random.default_rng(0).choice([np.nan, np.inf, 1e300, -1e6, 0], (9000, 2))),
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_is_noticed(name):
    assert "of 512 pointer moves" in summaries(pointer(SCRIPTS[name]))[0]


@pytest.mark.parametrize("name", PEOPLE)
def test_a_person_is_not(name):
    assert not summaries(PEOPLE[name])
