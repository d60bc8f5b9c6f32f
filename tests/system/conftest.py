from collections.abc import Callable, Iterator

import pytest

from kenward.client import AsyncAdminClient, AsyncClient
from kenward.demo import ACCOUNTS, POLICY, seed
from tests.system.blocking import Blocking, finish
from tests.system.browsers import Browser
from tests.system.demo_process import DemoProcess
from tests.system.demo_stack import DemoStack
from tests.system.engines import ENGINES
from tests.system.installing import source, wheel  # noqa: F401
from tests.system.relay import Relay, relaying


@pytest.fixture(scope="session")
def deployment(request, distributed, tmp_path_factory) -> Iterator[DemoProcess]:
    demo = (
        DemoStack(request.getfixturevalue("backing")) if distributed else DemoProcess(tmp_path_factory.mktemp("demo"))
    )
    with demo:
        yield demo


@pytest.fixture
def admin(deployment: DemoProcess) -> Blocking:
    """The admin client, with the demo's policy, grants and labels restored and no browser enrolled."""

    def connect() -> AsyncAdminClient:
        return AsyncAdminClient(deployment.admin_address, deployment.admin_key, timeout=30)

    async def restore() -> None:
        async with connect() as client:
            await client.apply_policy(POLICY.read_text())
            for account in ACCOUNTS:
                await client.revoke_subject(account.name)
                await client.reinstate_subject(account.name)
            await seed(client)

    finish(restore())
    return Blocking(connect)


@pytest.fixture
def app(deployment: DemoProcess) -> Blocking:
    """The client, with the demo's own key."""
    return Blocking(lambda: AsyncClient(deployment.admin_address, deployment.app_key, timeout=30))


@pytest.fixture
def fresh_within(admin: Blocking) -> Callable[[int], int]:
    """Changes the demo policy's `fresh` bound, and gives the revision."""

    def apply(seconds: int) -> int:
        before, _ = POLICY.read_text().split("fresh:")
        return admin.apply_policy(f"{before}fresh: {{confidential: {seconds}}}\n")

    return apply


@pytest.fixture(scope="session")
def running(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[[str], Browser]]:
    """One browser of each engine, started when a test first wants it."""
    browsers: dict[str, Browser] = {}

    def of(engine: str) -> Browser:
        if engine not in browsers:
            browsers[engine] = Browser(engine, tmp_path_factory.mktemp(engine))
        return browsers[engine]

    yield of
    for browser in browsers.values():
        browser.driver.quit()


@pytest.fixture(params=ENGINES)
def engine(request: pytest.FixtureRequest) -> str:
    return request.param


@pytest.fixture
def origin(deployment: DemoProcess) -> str:
    return deployment.url


@pytest.fixture
def relay(deployment: DemoProcess) -> Iterator[Relay]:
    with relaying(deployment.url, deployment.spare_origin) as relay:
        yield relay


@pytest.fixture
def fresh_browser(
    running: Callable[[str], Browser], origin: str, admin: Blocking
) -> Iterator[Callable[[str], Browser]]:
    used: list[Browser] = []

    def of(engine: str) -> Browser:
        used.append(browser := running(engine))
        browser.begin_afresh(origin)
        return browser

    yield of
    for browser in used:
        browser.leave()


@pytest.fixture
def browser(fresh_browser: Callable[[str], Browser], engine: str) -> Browser:
    return fresh_browser(engine)


@pytest.fixture
def other_browser(fresh_browser: Callable[[str], Browser], engine: str) -> Browser:
    """One of the other engine."""
    return fresh_browser(next(other for other in ENGINES if other != engine))


@pytest.fixture
def director(browser: Browser, deployment: DemoProcess) -> Browser:
    """The browser, signed in as the director and trusted."""
    browser.sign_in("director", deployment.second_factor)
    assert browser.trust == ("trusted", "enrolled_key")
    return browser
