import orjson
import pytest

from kenward.learning.captures import read_capture
from kenward.learning.features import signs_of
from kenward.learning.signs import SIGNS
from tests.captures import CHROMIUM, FIREFOX, altered
from tests.population import AGENTS, REAL

CHROME, ANDROID = AGENTS["Chrome"][2], AGENTS["Android"][2]
WINDOWS = CHROME.replace("X11; Linux x86_64", "Windows NT 10.0; Win64; x64")
HINTS, TOUCH = {"brands": ["Chromium"], "platform": "Linux"}, {"maxTouchPoints": 5}


def signs(path=CHROMIUM, user_agent=CHROME, headers=None, **values):
    capture = orjson.loads(altered(path, user_agent, **{"userAgentData": HINTS} | values))
    return signs_of(read_capture(orjson.dumps(capture | {"headers": headers})))


SHOWING = [
    ("user_agent_header", {"headers": {"user-agent": WINDOWS}}),
    ("user_agent_header", {"headers": {"user-agent": AGENTS["Firefox"][2]}}),
    ("client_hint_headers", {"headers": {"sec-ch-ua-platform": '"Windows"'}}),
    ("client_hint_headers", {"path": FIREFOX, "user_agent": None, "headers": {"sec-ch-ua": '"Chromium";v="156"'}}),
    ("claimed_system", {"user_agent": WINDOWS}),
    ("claimed_system", {"userAgentData": HINTS | {"platform": "macOS"}}),
    ("graphics_system", {"webGlBasics": {"rendererUnmasked": "ANGLE (NVIDIA, GeForce Direct3D11 vs_5_0 ps_5_0)"}}),
    ("webdriver", {"automation": ["webdriver"]}),
    ("headless", {"user_agent": CHROME.replace("Chrome", "HeadlessChrome")}),
    ("automation_tool", {"automation": ["globals"]}),
]
HONEST = {
    "as it is": {"headers": {"user-agent": CHROME, "sec-ch-ua": '"Chromium";v="156"', "sec-ch-ua-platform": '"Linux"'}},
    "a proxy adds to the header": {"headers": {"user-agent": f"{CHROME} Proxy/1.0"}},
    "a proxy replaces the header": {"headers": {"user-agent": "Proxy/1.0"}},
    "Android": {"user_agent": ANDROID, "userAgentData": HINTS | {"platform": "Android"}, "touchSupport": TOUCH},
    "Android's desktop site": {"user_agent": WINDOWS, "platform": "Linux armv81", "touchSupport": TOUCH},
    "an iPhone's desktop site": {"user_agent": AGENTS["Safari"][2], "platform": "iPhone", "userAgentData": None},
    "Linux inside Windows": {"webGlBasics": {"rendererUnmasked": "ANGLE (Microsoft, D3D12 (Intel), OpenGL 4.1)"}},
    "wrong types": {"headers": [1], "automation": "webdriver", "platform": 7, "userAgentData": []},
}


@pytest.mark.parametrize(("name", "changes"), SHOWING)
def test_each_sign_is_named(name, changes):
    assert signs(**changes) == {name}


def test_every_sign_has_a_case():
    assert {name for name, _ in SHOWING} == set(SIGNS)


@pytest.mark.parametrize("case", HONEST)
def test_an_honest_browser_shows_none(case):
    assert signs(**HONEST[case]) == set()


def test_real_browsers_show_none_but_their_lack_of_a_window():
    assert {sign for one in REAL for sign in signs_of(read_capture(orjson.dumps(one)))} == {"headless"}
