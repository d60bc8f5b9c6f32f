"""With KENWARD_FINGERPRINTS=consent, a real browser measures nothing until its user agrees."""

import json

import pytest

from tests.system.demo_process import DemoProcess
from tests.system.engines import in_chromium

WATCH_CANVAS = """
const { toDataURL } = HTMLCanvasElement.prototype;
HTMLCanvasElement.prototype.toDataURL = function () {
  sessionStorage.measured = "yes";
  return toDataURL.call(this);
};
"""


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    with DemoProcess(tmp_path_factory.mktemp("demo"), fingerprints="consent") as demo:
        yield demo


@pytest.fixture
def origin(relay):
    relay.prelude = WATCH_CANVAS
    return relay.origin


@in_chromium
def test_the_key_alone_is_trusted_until_consent_and_again_after_a_step_up_without_it(director, relay, admin):
    def sent():
        posts = [one for one in relay.log if one.method == "POST" and one.path.startswith("/kenward/")]
        relay.log.clear()
        return {json.loads(one.body)["capture"] is not None for one in posts}

    director.run("dispatchEvent(new Event('focus')); await kenward.renew()")
    assert (sent(), director.run("return sessionStorage.measured")) == ({False}, None)

    assert director.run("return await kenward.consent(true)") == "trusted"
    director.go("/")
    assert director.run("return await kenward.renew()") == "trusted"
    assert (sent(), director.run("return sessionStorage.measured")) == ({True}, "yes")

    assert director.run("return await kenward.consent(false)") == "unknown"
    code = admin.issue_enrolment_code("director").code
    assert director.run(f"return await kenward.enrol('{code}')") == "trusted"
    assert sent() == {False}
