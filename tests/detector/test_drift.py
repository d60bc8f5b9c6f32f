"""What the detector reports of the browsers that it sees."""

from kenward.detector.drift import FAMILIES
from tests.captures import CHROMIUM, FIREFOX, altered
from tests.population import AGENTS


def counted(kenward, name):
    """By the labels' values."""
    samples = (one for metric in kenward.runtime.metrics.registry.collect() for one in metric.samples)
    return {tuple(one.labels.values()): one.value for one in samples if one.name == f"kenward_{name}" and one.value}


async def observed(kenward, agent, capture, name):
    """What one observation adds to a counter."""
    await kenward.settle()
    before = counted(kenward, name)
    agent.show(capture)
    await agent.must("observe")
    return {key for key, value in counted(kenward, name).items() if value != before.get(key)}


async def test_an_enrolled_key_is_doubted_only_when_its_trust_is_at_stake(kenward, owner):
    """This capture is headless, which is a finding that lowers nobody."""
    name = "enrolled_fingerprints_total"
    assert await observed(kenward, owner, altered(CHROMIUM, timezone="Asia/Tokyo"), name) == {("chrome", "accepted")}
    assert await observed(kenward, owner, FIREFOX, name) == {("firefox", "doubted")}


async def test_a_stranger_is_compared_but_is_no_doubted_enrolment(kenward, owner):
    stranger = await kenward.log_in(agent=kenward.agent(FIREFOX))
    assert await observed(kenward, stranger, FIREFOX, "comparisons_total") == {("firefox", "contradiction")}
    assert await observed(kenward, stranger, FIREFOX, "enrolled_fingerprints_total") == set()


async def test_a_classification_is_counted_under_the_claimed_family(kenward, owner):
    name, lying = "classifications_total", altered(CHROMIUM, AGENTS["Firefox"][2])
    assert await observed(kenward, owner, CHROMIUM, name) == {("chrome", "genuine")}
    assert await observed(kenward, owner, CHROMIUM, "confidence_count") == {("chrome",)}
    assert await observed(kenward, owner, lying, name) == {("firefox", "disputed")}


async def test_a_user_agent_cannot_add_a_label(kenward, owner):
    rare = altered(CHROMIUM, AGENTS["Firefox"][2].replace("Firefox", "SeaMonkey"))
    [(family, _)] = await observed(kenward, owner, rare, "classifications_total")
    assert family == "other"
    assert {family for family, _ in counted(kenward, "comparisons_total")} <= set(FAMILIES)


async def test_a_value_that_the_model_has_not_seen_is_counted_by_its_attribute(kenward, owner):
    usual = await observed(kenward, owner, CHROMIUM, "unseen_values_total")
    new = await observed(kenward, owner, altered(CHROMIUM, vendor="A new maker"), "unseen_values_total")
    assert new - usual == {("vendor",)}
