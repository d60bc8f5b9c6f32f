from datetime import datetime

import pytest

from kenward.client import Decision, Effect, Login, OwnBrowsers, Ticket, Trust, Visit, Write


def decision(effect: Effect, reason: str = "some_reason") -> Decision:
    return Decision("d1", effect, (reason,), Trust.UNKNOWN, 1)


@pytest.mark.parametrize("effect", Effect)
def test_only_allow_is_true(effect):
    for result in decision(effect), Write(decision(effect), 3), OwnBrowsers(decision(effect), ()):
        assert bool(result) is (effect is Effect.ALLOW)


def test_a_dead_session_is_told_from_a_plain_refusal():
    assert decision(Effect.DENY, "session_expired").session_over
    assert not decision(Effect.DENY, "clearance_too_low").session_over


@pytest.mark.parametrize(
    ("cookies", "token"),
    [({}, ""), ({"kenward": "plain"}, "plain"), ({"kenward": "planted", "__Host-kenward": "own"}, "own")],
)
def test_a_visit_prefers_the_cookie_that_no_other_host_can_set(cookies, token):
    headers = {"USER-AGENT": "Firefox", "X-Forwarded-For": "192.0.2.9"}
    visit = Visit.from_request("analyst", cookies=cookies, headers=headers, address="192.0.2.1")
    assert visit == Visit("analyst", token, "192.0.2.1", "Firefox")


def test_credentials_stay_out_of_logs():
    assert "hidden" not in repr((Visit("analyst", "hidden", "192.0.2.1", ""), Ticket("hidden")))


def test_every_login_is_new_and_knows_its_time_zone():
    assert Login().id != Login().id
    with pytest.raises(ValueError, match="time zone"):
        Login(time=datetime(2030, 1, 1))
