"""Steps that the tests of the trainer share, embedded or not."""

import secrets

from kenward.common.bus import Message, Topic
from kenward.v1.events_pb2 import Example
from tests.embedded import eventually


async def give_examples(bus, captures, time_ms=1):
    """Each from a subject of its own."""
    examples = [
        Example(pseudonym=name, browser_id=name, revision=1, time_ms=time_ms + number, capture=capture)
        for number, capture in enumerate(captures)
        for name in [f"given-{secrets.token_hex(8)}"]
    ]
    await bus.publish(Topic.EXAMPLES, [Message(one.pseudonym, one.SerializeToString()) for one in examples])


async def ended(admin, run):
    async def outcome():
        now = await admin.get_training_run(run.id)
        return now.outcome != "running" and now

    return await eventually(outcome, 250)


async def serves(kenward, version):
    async def swapped():
        return kenward.metric("model", version=version)

    # Less than the detector's own interval, so it is the announcement that is tested.
    await eventually(swapped, 25)


async def versions_of(admin):
    return [model.version.partition("-")[0] for model in await admin.list_models()]
