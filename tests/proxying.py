"""Asks policy as a proxy does."""

from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples/proxies"
PAGE = {"accept": "text/html"}


def proxy_policy(issuer):
    return (EXAMPLES / "policy.yaml").read_text().replace("https://login.example.com", issuer.url)


class Proxy:
    def __init__(self, http, url, key):
        self.http, self.url, self.key = http, url, key

    def client_headers(self, agent, id_token):
        return {
            "authorization": f"Bearer {id_token}",
            "user-agent": agent.user_agent,
            "cookie": f"kenward={agent.token}",
        }

    async def ask(self, agent, uri, method="GET", headers=None, mode="", body=None):
        own = {"kenward-key": self.key, "x-forwarded-for": agent.address}
        own |= {"x-forwarded-method": method, "x-forwarded-uri": uri}
        sent = self.client_headers(agent, agent.id_token) | own | (headers or {})
        return await self.http.request(method, f"{self.url}/forward{mode}", headers=sent, content=body)

    async def sign_in(self, agent, id_token):
        """As a browser's first page does."""
        agent.id_token = id_token
        await agent.must(
            "open", ticket=(await self.ask(agent, self.first_page, headers=PAGE)).headers["kenward-ticket"]
        )
        return agent

    first_page = "/"


# Some server takes each for a path in /board.
AMBIGUOUS = [
    "/x/../board/plan.html",
    "/x/%2e%2e/board/plan.html",
    "/./board/plan.html",
    "/board%2fplan.html",
    "/board%252fplan.html",
    "/board%5cplan.html",
    "/board;x/plan.html",
    "//board/plan.html",
    "/board%00/plan.html",
    "/board./plan.html",
    "/BOARD/plan.html",
]
