"""A person at the console, without a browser."""

import html
import re

import httpx


def hidden(response, name):
    return html.unescape(re.search(rf'name="{name}" value="([^"]*)"', response.text)[1])


def text_of(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text.partition("<main>")[2])).split())


def links(response, pattern):
    return [html.unescape(href) for href in re.findall(rf'<a {pattern} href="([^"]*)"', response.text)]


def page_of(response):
    return re.search(r'data-page="(\w+)"', response.text)[1]


class Operator:
    def __init__(self, url, verify=False):
        self.http = httpx.AsyncClient(
            base_url=url,
            headers={"origin": url, "sec-fetch-site": "same-origin"},
            verify=verify,
            trust_env=False,
            follow_redirects=True,
            limits=httpx.Limits(max_keepalive_connections=0),
        )
        self.base, self.csrf = "/", ""

    async def offer(self, key, headers=None, **fields):
        form = {"key": key, "csrf": hidden(await self.http.get("/"), "csrf")} | fields
        return await self.http.post("/login", data=form, headers=headers, follow_redirects=False)

    async def log_in(self, key):
        self.base = (await self.offer(key)).headers["location"].removesuffix("decisions")
        self.csrf = hidden(await self.get("subjects"), "csrf")
        return self

    async def get(self, page, /, **query):
        return await self.http.get(self.base + page, params=query or None)

    async def read(self, page, /, **query):
        response = await self.get(page, **query)
        assert response.status_code == 200, text_of(response)
        return text_of(response)

    async def post(self, action, headers=None, /, **fields):
        form = {"csrf": self.csrf, "back": "subjects"} | fields
        return await self.http.post(self.base + action, data=form, headers=headers)

    async def is_in(self):
        return page_of(await self.get("subjects")) == "subjects"

    async def pages(self, page, /, **query):
        """That page, and each that follows it."""
        found = [await self.get(page, **query)]
        while following := links(found[-1], 'class="button" rel="next"'):
            found.append(await self.http.get(following[0]))
        return found
