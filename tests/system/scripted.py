"""Someone who uses the demo site from a script, with whatever they know or have copied."""

import html
import re
from typing import Any

import httpx

from kenward.demo import PASSWORD
from tests.captures import CHROMIUM
from tests.simulated_agent import SimulatedAgent
from tests.system.blocking import finish


def attribute(response: httpx.Response, pattern: str) -> str:
    """The value that follows `pattern` in a page, such as `data-ticket`."""
    found = re.search(f'{pattern}="([^"]*)"', response.text)
    assert found, f"no {pattern} in: {response.status_code} {response.text}"
    return html.unescape(found[1])


class Script:
    def __init__(
        self, origin: str, capture: Any = CHROMIUM, *, address: str = "127.0.0.1", cookies: dict | None = None
    ) -> None:
        self.agent = SimulatedAgent(origin, capture, address=address)
        self.cookies = dict(cookies or {})
        self.agent.token = self.cookies.pop("kenward", "")

    def request(self, method: str, path: str, headers: dict | None = None, **content: Any) -> httpx.Response:
        cookies = self.cookies | {"kenward": self.agent.token}
        usual = {
            "user-agent": self.agent.user_agent,
            "cookie": "; ".join(f"{name}={value}" for name, value in cookies.items()),
        }
        transport = httpx.HTTPTransport(local_address=self.agent.address, verify=False)
        with httpx.Client(transport=transport, timeout=30) as http:
            url = self.agent.origin + path
            response = http.request(method, url, headers=usual | (headers or {}), **content)
        self.cookies |= response.cookies
        return response

    def get(self, path: str) -> httpx.Response:
        return self.request("GET", path)

    def post(self, path: str, files: dict | None = None, **fields: str) -> httpx.Response:
        """With the CSRF token, unless `fields` has another."""
        csrf = attribute(self.get("/login"), 'name="csrf" value')
        return self.request("POST", path, data={"csrf": csrf} | fields, files=files)

    def call(self, name: str, **fields: str) -> httpx.Response:
        return finish(self.agent.call(name, **fields))

    def ticket_for(self, account: str, factor: str = "") -> str:
        return attribute(self.post("/login", account=account, password=PASSWORD, factor=factor), "data-ticket")

    def sign_in(self, account: str, factor: str = "") -> str:
        """Gives the trust."""
        return self.call("open", ticket=self.ticket_for(account, factor)).raise_for_status().json()["trust"]

    def opens(self) -> set[str]:
        """The documents whose text the site hands over."""
        names = re.findall(r'data-document="(\w+)"', self.get("/").raise_for_status().text)
        return {name for name in names if self.get(f"/documents/{name}").status_code == 200}
