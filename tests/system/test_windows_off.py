"""Unless the operator turns behaviour on, a real browser listens to no input, even with consent."""

from tests.system.engines import in_chromium
from tests.system.test_windows import Desk, origin  # noqa: F401


@in_chromium
def test_behaviour_is_off_by_default(director, relay):
    director.run("await kenward.consent(true)")
    director.go("/desk")
    desk = Desk(director, relay)
    desk.type("abc")
    assert (desk.run("pass(10000); await kenward.renew(); return listening()"), desk.sent()) == ([], [])
