import numpy as np
import pytest

from kenward.common.accesses import Access
from kenward.learning.behaviour.harvesting import accept, bulk_reading, probing

DAY = 86_400_000


def page(day, rows, access=Access.ALLOWED, minute=0, first=0):
    """Resources checked a millisecond apart."""
    places = np.arange(rows, dtype=float)
    return np.column_stack([day * DAY + minute * 60_000 + places, first + places, 0 * places, 0 * places + access])


def habit_of(check, rows, access=Access.ALLOWED):
    return check({}, {}, np.vstack([page(1, rows, access, minute) for minute in range(0, 150, 10)]), True).habit


def test_a_harvest_is_noticed_as_it_passes_the_limit():
    habit, recent, found = habit_of(bulk_reading, 50), {}, []
    for event in page(2, 151):
        habit, recent, summary = bulk_reading(habit, recent, event[None], True)
        found.append(summary)
    expected = "Read 151 different resources within 10 minutes, where this subject's habit is at most 50."
    assert found == [""] * 150 + [expected]


def test_old_reads_leave_the_window():
    events = np.vstack([page(2, 90, minute=11 * place, first=1000 * place) for place in range(9)])
    assert not bulk_reading(habit_of(bulk_reading, 5), {}, events, True).summary


@pytest.mark.parametrize(("check", "access"), [(bulk_reading, Access.ALLOWED), (probing, Access.DENIED)])
class TestBoth:
    def test_a_new_subject_is_not_judged(self, check, access):
        assert not check({}, {}, page(1, 5000, access), True).summary

    def test_a_long_list_is_habit_once_seen(self, check, access):
        assert not check(habit_of(check, 200, access), {}, page(2, 400, access), True).summary

    def test_only_a_step_up_teaches_what_raised_the_alarm(self, check, access):
        habit, recent, summary = check(habit_of(check, 5), {}, page(2, 200, access), True)
        assert summary
        assert check(habit, {}, page(3, 200, access), True).summary
        assert not check(accept(habit, recent), {}, page(3, 200, access), True).summary

    def test_one_resource_retried_counts_once(self, check, access):
        assert not check(habit_of(check, 5), {}, page(2, 900, access) * (1, 0, 1, 1), True).summary

    def test_the_other_effect_does_not_count(self, check, access):
        assert not check(habit_of(check, 5), {}, page(2, 900, 1 - access), True).summary

    def test_the_habit_learns_only_when_it_may(self, check, access):
        assert check({}, {}, page(1, 9, access), False).habit == {}

    def test_unsound_numbers_are_left_out(self, check, access):
        habit = habit_of(check, 5)
        assert check(habit, {}, np.full((3, 4), [[np.nan], [np.inf], [-1e300]]), True) == (habit, {}, "")


def test_a_ramp_gains_little_in_a_week():
    habit = habit_of(bulk_reading, 50)
    for day in range(2, 9):
        ramp = np.vstack([page(day, 60 + 10 * place, minute=11 * place) for place in range(40)])
        habit, _, summary = bulk_reading(habit, {}, ramp, True)
        assert summary


def test_a_huge_count_is_estimated_from_little_state():
    _, recent, summary = bulk_reading(habit_of(bulk_reading, 3000), {}, page(2, 50_000), True)
    assert int(summary.split()[1].replace(",", "")) == pytest.approx(50_000, rel=0.1)
    assert sum(one.nbytes for one in recent.values()) < 13_000
