import numpy as np
import pytest

from kenward.learning.behaviour.replays import replayed


def moving(seed, width=4, count=3000):
    """Simulated, as is the typing."""
    steps = np.random.default_rng(seed).integers(-9, 10, (count, 2))
    return np.column_stack([np.arange(count) * 16, np.zeros(count), steps.cumsum(axis=0), np.ones((count, width - 4))])


def typing(seed, count=400):
    chance = np.random.default_rng(seed)
    return np.column_stack([chance.integers(60, 300, count).cumsum(), np.zeros(count), chance.integers(50, 140, count)])


def play(habit, events, windows=7, may_learn=True):
    recent = {}
    for window in np.array_split(events, windows):
        habit, recent, summary = replayed(habit, recent, window, may_learn)
        if summary:
            break
    return habit, summary


@pytest.mark.parametrize(
    ("record", "named"), [(moving, "pointer"), (lambda seed: moving(seed, 6), "touch"), (typing, "key timing")]
)
def test_a_recording_is_noticed_when_cut_elsewhere_shifted_and_jittered(record, named):
    habit, summary = play({}, record(0))
    assert not summary
    assert not play(habit, record(1))[1]
    again = record(0)[123:]
    again[:, 0] += 10**6 + np.random.default_rng(0).integers(-2, 3, len(again))
    if named != "key timing":
        again[:, 2:4] += (40, -25)
    assert named in play(habit, again, windows=50)[1]


def test_the_habit_learns_only_when_it_may():
    assert play({}, moving(0), may_learn=False) == ({}, "")


RAMP = np.tile(np.arange(1, 21), 100).cumsum()
HONEST = {
    "key repeat": np.column_stack([np.arange(900) * 33.0, np.full(900, 2), np.full(900, 30)]),
    "mouse keys": np.column_stack([np.arange(2000) * 16.0, 0 * RAMP, RAMP, RAMP]),
    "jumps between buttons": moving(0) * (100, 1, 50, 50),
    "scrolling": moving(0) + np.array([0, 3, 0, 0]),
    "at rest": np.zeros((900, 4)),
    "idle": np.zeros((0, 4)),
    "unsound moves": np.full((90, 4), (0, 0, np.nan, 1e300)),
    "unsound keys": np.full((90, 3), (np.inf, 0, np.nan)),
}


@pytest.mark.parametrize("name", HONEST)
def test_what_repeats_by_nature_is_no_replay(name):
    assert not play(play({}, HONEST[name])[0], HONEST[name])[1]


def test_a_practised_phrase_is_no_replay():
    phrase = np.tile(np.diff(typing(0, 21), axis=0, prepend=0)[1:] * (1, 0, 0) + typing(1, 20) * (0, 0, 1), (400, 1))
    keys = phrase + np.random.default_rng(0).normal(0, (12, 0, 8), phrase.shape)
    keys[:, 0] = keys[:, 0].cumsum()
    assert not play({}, keys, windows=200)[1]


def test_the_memory_is_bounded_and_keeps_the_latest():
    habit = play({}, moving(0, count=200_000))[0]
    assert sum(one.nbytes for one in habit.values()) <= 32_768
    assert play(habit, moving(0, count=200_000)[-2000:])[1]
