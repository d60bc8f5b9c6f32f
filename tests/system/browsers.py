"""A person at a real browser, using the demo site."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from selenium.common.exceptions import WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement

from kenward.demo import PASSWORD
from tests.system.engines import ENGINES
from tests.system.waiting import until

# A page of the origin that runs no agent and sets no cookie.
_QUIET_PAGE = "/static/mark.svg"

# What an open page would see if its profile had been carried to a different machine.
ANOTHER_MACHINE = """
const show = (object, values) => Object.entries(values).forEach(
  ([name, value]) => Object.defineProperty(object, name, { value, configurable: true }));
show(navigator, {
  userAgent: navigator.userAgent.replace(/\\(.*?\\)/, "(Windows NT 10.0; Win64; x64)"),
  userAgentData: undefined, platform: "Win32", oscpu: "Windows NT 10.0; Win64; x64",
  hardwareConcurrency: 24, maxTouchPoints: 10, language: "pt-BR", languages: ["pt-BR"],
});
show(screen, { width: 3440, height: 1440, colorDepth: 30 });
"""


class Shown(NamedTuple):
    """A decision, as a page displays it."""

    effect: str
    reason: str


class Browser:
    def __init__(self, engine: str, profile: Path) -> None:
        self.engine = engine
        self.origin = ""
        self._profile = profile
        self.driver = ENGINES[engine](profile)

    def restart(self) -> None:
        self.driver.quit()
        self.driver = ENGINES[self.engine](self._profile)

    def begin_afresh(self, origin: str) -> None:
        """Far quicker than a new profile, and to the site the same."""
        self.origin = origin
        self.clear_storage()
        self.driver.delete_all_cookies()

    def leave(self) -> None:
        """Stops every agent, so that none renews during a later test."""
        first, *others = self.driver.window_handles
        for handle in others:
            self.driver.switch_to.window(handle)
            self.driver.close()
        self.driver.switch_to.window(first)
        self.driver.get("about:blank")

    def clear_storage(self) -> None:
        self.driver.get(self.origin + _QUIET_PAGE)
        self.run("""
            sessionStorage.clear();
            localStorage.clear();
            const opening = indexedDB.open("kenward");
            opening.onupgradeneeded = () => opening.result.createObjectStore("keys");
            await new Promise((resolve) => (opening.onsuccess = resolve));
            const clearing = opening.result.transaction("keys", "readwrite");
            clearing.objectStore("keys").clear();
            await new Promise((resolve) => (clearing.oncomplete = resolve));
            opening.result.close();
        """)

    def run(self, script: str, *arguments: Any) -> Any:
        """Runs the body of an async function in the page."""
        return self.driver.execute_script(
            f"return (async function () {{ {script} }}).apply(null, arguments)", *arguments
        )

    def wait_for(self, script: str) -> Any:
        """The first true result of `run`, through any navigations."""

        def attempt() -> Any:
            try:
                return self.run(script)
            except WebDriverException:
                return None

        try:
            return until(attempt, script)
        except AssertionError as error:
            error.add_note(f"{self.driver.current_url} says: {self.run('return document.body.innerText')}")
            raise

    def find(self, selector: str) -> WebElement:
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    @contextmanager
    def navigating(self) -> Iterator[None]:
        """Waits afterwards for a new page of the site, past any renewal page, and for its agent."""
        self.run("window.left = true")
        yield
        self.wait_for("""
            if (window.left || document.readyState !== "complete" || !document.body.dataset.page) return false;
            await window.kenward?.ready;
            return true;
        """)

    def go(self, path: str) -> None:
        with self.navigating():
            self.driver.get(self.origin + path)

    def click(self, selector: str) -> None:
        with self.navigating():
            self.find(selector).click()

    def fill_in_login(self, account: str, second_factor: str = "") -> None:
        self.go("/login")
        fill = "const { account, password, factor } = document.forms.login;"
        fill += "[account.value, password.value, factor.value] = arguments;"
        self.run(fill, account, PASSWORD, second_factor)

    def sign_in(self, account: str, second_factor: str = "") -> None:
        self.fill_in_login(account, second_factor)
        self.click("#login button")
        assert self.page == "index"

    def enrol(self, code: str) -> None:
        if self.page != "step-up":
            self.go("/step-up")
        self.find("#enrol input").send_keys(code)
        self.click("#enrol button")

    def open(self, document: str) -> Shown:
        self.go(f"/documents/{document}")
        return self.shown

    def opens(self) -> set[str]:
        """The documents that the front page says will open."""
        self.go("/")
        rows = "document.querySelectorAll('[data-document]:has([data-effect=ALLOW])')"
        return set(self.run(f"return [...{rows}].map((row) => row.dataset.document)"))

    def signed_call(self, call: str = "kenward.renew()") -> dict[str, Any]:
        """The last request that the agent makes for this call: its `url`, `headers` and `body`."""
        return self.run(f"""
            const real = window.fetch;
            let sent;
            window.fetch = (url, init) => {{
              sent = {{ url, headers: init.headers, body: init.body }};
              return real.call(window, url, init);
            }};
            await {call};
            window.fetch = real;
            return sent;
        """)

    @property
    def page(self) -> str:
        return self.run("return document.body.dataset.page")

    @property
    def shown(self) -> Shown:
        record = self.run("return { ...document.querySelector('[data-decision]').dataset }")
        return Shown(record["effect"], record["reasons"])

    @property
    def trust(self) -> tuple[str, str]:
        """The trust in the panel, and the reason for it."""
        panel = self.run("return { ...document.getElementById('panel').dataset }")
        return panel["trust"], panel["reason"]

    @property
    def cookies(self) -> dict[str, str]:
        return {cookie["name"]: cookie["value"] for cookie in self.driver.get_cookies()}

    @property
    def user_agent(self) -> str:
        return self.run("return navigator.userAgent")
