import os

import pytest
from hypothesis import settings

from scripts.stack.backing import backing_servers
from scripts.stack.services import create_database
from tests.embedded import Kenward
from tests.issuer import running_issuer

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    for name in [name for name in os.environ if name.startswith("KENWARD_")]:
        monkeypatch.delenv(name)


def pytest_addoption(parser):
    parser.addoption("--distributed", action="store_true", help="use PostgreSQL, Kafka and separate services")


@pytest.fixture(scope="session")
def distributed(request):
    return request.config.getoption("--distributed")


@pytest.fixture(scope="session")
def backing():
    with backing_servers() as backing:
        yield backing


@pytest.fixture
def postgres(request, distributed):
    """The servers, if the store under test is PostgreSQL."""
    return request.getfixturevalue("backing") if distributed else None


@pytest.fixture
async def kenward(tmp_path, postgres):
    kenward = Kenward(tmp_path, database_url=postgres and postgres.postgres.url(await create_database(postgres)))
    await kenward.start()
    yield kenward
    await kenward.stop()


@pytest.fixture
async def owner(kenward):
    """The director's enrolled browser."""
    agent = await kenward.log_in(strong=True)
    assert agent.trust == "trusted"
    return agent


@pytest.fixture
def issuer():
    with running_issuer() as issuer:
        yield issuer
