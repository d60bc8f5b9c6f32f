"""Encoders of behaviour go through the same run, gate and registry as the classifier. The people are simulated."""

from kenward.common.bus import Message, Topic
from kenward.learning import registry
from kenward.learning.model import read_model
from kenward.v1.events_pb2 import Example
from tests.embedded import eventually
from tests.models import ended
from tests.watched import behave, learned, pointer_profile, start_watching


async def test_an_encoder_is_published_and_judges_a_profile_from_before_it(kenward):
    await start_watching(kenward)
    director = await learned(kenward, "director", 1)
    for person in range(10, 50):
        example = Example(
            pseudonym=f"p{person}", time_ms=kenward.clock(), input="pointer", profile=pointer_profile(person)
        )
        await kenward.bus.publish(Topic.EXAMPLES, [Message(example.pseudonym, example.SerializeToString())])
    unreadable = Example(pseudonym="p", input="pointer", profile=b"junk")
    await kenward.bus.publish(Topic.EXAMPLES, [Message("p", unreadable.SerializeToString())])
    assert kenward.metric("dead_letters_total", topic="examples", group="trainer") == 1

    run = await ended(kenward.admin, await kenward.admin.start_training(seed=1))
    assert (run.outcome, run.version) == ("published", "v1"), run.message
    assert read_model((await registry.fetch(kenward.database, 1)).file).encoders.keys() == {"pointer"}
    assert "Pointer encoder: uniform random inputs accepted" in (await kenward.admin.get_model("v1"))[1]

    async def swapped():
        return kenward.metric("model", version="v1")

    await eventually(swapped)
    await behave(kenward, director, 1, 120, seed=1)
    assert await kenward.trust(director) == ("trusted", "enrolled_key")
    await behave(kenward, director, 2, 240, seed=2)
    assert (await kenward.last_assessment())["model_version"] == "v1"
    assert await kenward.trust(director) == ("unknown", "verdict_stands")
