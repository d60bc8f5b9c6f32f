import pytest

from tests.system.distributed.cluster import Cluster


@pytest.fixture
async def cluster(stack):
    """Each test module has its own `stack`."""
    async with Cluster(stack).connected() as cluster:
        yield cluster
