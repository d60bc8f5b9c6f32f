import pytest

from tests.console.operators import Operator


@pytest.fixture
async def key(kenward):
    return await kenward.admin.create_api_key("on-call", ["admin"])


@pytest.fixture
async def operator(kenward, key):
    return await Operator(kenward.console_url).log_in(key.key)
