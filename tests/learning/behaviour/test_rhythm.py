import numpy as np
import pytest

from kenward.learning.behaviour.rhythm import HOURS, hurst_exponent, note_activity, rhythm_of, sample_entropy

HOUR = 3_600_000
MINUTES = np.arange(HOURS * 60)


def rhythm(chances, seed=0):
    active = MINUTES[np.random.default_rng(seed).random(len(MINUTES)) < chances]
    return rhythm_of(note_activity({}, active * 60_000), HOURS * HOUR - 1)


def test_a_minute_seen_twice_counts_once():
    activity = note_activity(note_activity({}, [5 * HOUR, 5 * HOUR + 59 * 60_000]), [5 * HOUR + 9, np.nan, -1, np.inf])
    assert rhythm_of(activity, 6 * HOUR).by_hour[5] == 2


def test_only_eight_weeks_are_kept():
    activity = note_activity({}, np.arange(3 * HOURS) * HOUR)
    assert len(activity["hours"]) == HOURS
    assert rhythm_of(activity, 5 * HOURS * HOUR).hours == 0


@pytest.mark.parametrize("times", [[], [0], np.arange(200) * HOUR])
def test_too_little_or_constant_activity_has_no_tests(times):
    found = rhythm_of(note_activity({}, times), 199 * HOUR)
    assert (found.period_hours, found.sample_entropy, found.hurst, len(found.by_hour)) == (None, None, None, 24)


def test_office_hours_have_a_daily_period_and_structure():
    found = rhythm(0.7 * ((MINUTES // 60 - 9) % 24 < 8) * (MINUTES // 1440 % 7 < 5))
    assert found.period_hours == 24
    assert found.by_hour[10] == pytest.approx(30, abs=2)
    assert found.by_hour[3] == 0
    assert found.sample_entropy.p_value < 0.05


@pytest.mark.parametrize(("period", "active"), [(24, 1), (12, 4), (36, 10)])
def test_the_period_is_neither_a_harmonic_nor_a_multiple(period, active):
    assert rhythm(0.7 * (MINUTES // 60 % period < active)).period_hours == period


def test_one_long_spell_has_memory_but_no_period():
    found = rhythm(0.1 + 0.5 * (MINUTES // 1440 % 56 > 30))
    assert found.period_hours is None
    assert found.hurst.p_value < 0.05


def test_random_activity_shows_neither():
    found = [rhythm(0.05, seed) for seed in range(6)]
    assert [one.period_hours for one in found] == [None] * 6
    assert np.median([one.hurst.p_value for one in found]) > 0.1
    assert np.median([one.sample_entropy.p_value for one in found]) > 0.1


def test_the_measures_agree_with_their_definitions():
    series = np.random.default_rng(0).integers(61, size=300).astype(float)
    runs = np.lib.stride_tricks.sliding_window_view(series, 3)
    close = np.abs(runs[:, None] - runs) <= 0.2 * series.std()
    two, three = (close[..., :length].all(axis=2).sum() - len(runs) for length in (2, 3))
    assert sample_entropy(series) == pytest.approx(np.log(two / three))
    assert hurst_exponent(series) == pytest.approx(0.55, abs=0.12)
    assert hurst_exponent(np.cumsum(series - series.mean())) > 0.85
