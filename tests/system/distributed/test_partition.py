"""A replica that is cut off from the database."""

import asyncio
import sys
import time
from contextlib import suppress

import pytest

from kenward.client import KenwardError
from kenward.policy.state.replica import STALE_SECONDS
from scripts.stack.programs import free_port
from tests.embedded import eventually, why
from tests.system.distributed.cluster import revive, stack_of

WITHOUT_GUARD = """
from kenward.cli import main
from kenward.client import KenwardError
from kenward.policy.state.replica import Replica
Replica.is_current = lambda self: True
main()
"""


class Cable:
    """A TCP relay. Once cut, it swallows what is sent and closes nothing, as a lost route does."""

    def __init__(self, target_port):
        self._target_port, self._cuts, self._whole, self._writers = target_port, 0, True, []

    def cut(self):
        self._cuts, self._whole = self._cuts + 1, False

    def mend(self):
        """Connections from before stay dead."""
        self._cuts, self._whole = self._cuts + 1, True

    async def serve(self, reader, writer):
        cuts = self._cuts
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._target_port)
        self._writers += [writer, far_writer]

        async def carry(source, sink):
            with suppress(ConnectionError):
                while data := await source.read(65536):
                    if self._whole and cuts == self._cuts:
                        sink.write(data)
            if self._whole and cuts == self._cuts:
                sink.close()

        await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer))

    def close(self):
        for writer in self._writers:
            writer.close()


@pytest.fixture(scope="module")
def stack(backing):
    with stack_of(backing, {"policy": 3, "collector": 1}) as stack:
        yield stack


async def test_it_stops_allowing_within_the_bound_and_recovers_and_only_the_guard_makes_it_so(cluster, backing):
    owner = await cluster.log_in("owner")
    (_, guarded, unguarded), cable, port = cluster.replicas, Cable(backing.postgres.port), free_port()
    server = await asyncio.start_server(cable.serve, "127.0.0.1", port)
    behind_cable = cluster.stack.of("policy")[1:]
    behind_cable[1].command = [sys.executable, "-c", WITHOUT_GUARD, *behind_cable[1].command[3:]]
    for program in behind_cable:
        program.environment["KENWARD_DATABASE_URL"] = backing.postgres.url(cluster.stack.database, port)
        await asyncio.to_thread(program.stop)
    await asyncio.gather(*map(revive, behind_cable))
    assert await cluster.read(owner, client=guarded)
    assert await cluster.read(owner, client=unguarded)

    cable.cut()
    bound = time.monotonic() + STALE_SECONDS

    async def revoked():
        # A replica that was cut off inside a write holds its turn until PostgreSQL ends that session.
        with suppress(KenwardError):
            return await cluster.admins[0].revoke_subject("owner")

    revision = await eventually(revoked)
    assert not await cluster.read(owner, client=guarded, revision=revision)
    await asyncio.sleep(bound - time.monotonic())
    assert why(await cluster.read(owner, client=guarded)) == ("DENY", "replica_stale")
    assert (await cluster.status("policy-2", "/healthz"), await cluster.status("policy-2", "/readyz")) == (200, 503)
    assert await cluster.read(owner, client=unguarded), "without the guard, the revoked subject still reads"

    cable.mend()

    async def recovered():
        return why(await cluster.read(owner, client=guarded)) == ("DENY", "subject_revoked")

    await eventually(recovered, 90)
    assert await cluster.status("policy-2", "/readyz") == 200
    assert await cluster.admins[1].reinstate_subject("owner") > revision
    await asyncio.gather(*(asyncio.to_thread(program.stop) for program in behind_cable))
    server.close()
    cable.close()
