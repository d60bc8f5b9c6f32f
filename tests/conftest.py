import os

import pytest
from hypothesis import settings

from tests.embedded import Kenward

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    for name in [name for name in os.environ if name.startswith("KENWARD_")]:
        monkeypatch.delenv(name)


@pytest.fixture
async def kenward(tmp_path):
    kenward = Kenward(tmp_path)
    await kenward.start()
    yield kenward
    await kenward.stop()


@pytest.fixture
async def owner(kenward):
    """The director's enrolled browser."""
    agent = await kenward.log_in(strong=True)
    assert agent.trust == "trusted"
    return agent
