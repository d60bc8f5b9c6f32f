"""Prometheus scrapes the four services under simulated traffic."""

import asyncio
import re
from contextlib import aclosing
from functools import partial

import pytest

from kenward.common.bus import Message, Topic
from kenward.common.kafka.bus import KafkaBus
from kenward.common.metrics import Metrics
from tests.captures import CHROMIUM, FIREFOX, altered
from tests.embedded import eventually
from tests.models import ended
from tests.population import AGENTS
from tests.system.distributed.cluster import Cluster, stack_of
from tests.system.monitoring.files import QUERIES, RULES, TARGETS
from tests.system.monitoring.prometheus import ask, scraping, series
from tests.system.waiting import until

pytestmark = pytest.mark.timeout(300)

REPLICAS = {"policy": 2, "detector": 1, "collector": 1, "trainer": 1}


async def visit(cluster, subject):
    """A browser enrols, is allowed and denied, starts to lie, and must step up."""
    agent = await cluster.log_in(subject, "clerk")
    await agent.must("observe")

    async def reads(label, effect):
        return (await cluster.read(agent, label)).effect == effect

    await eventually(lambda: reads("internal", "ALLOW"))
    await eventually(lambda: reads("confidential", "DENY"))
    agent.show(altered(CHROMIUM, AGENTS["Firefox"][2], vendor="A new maker"))
    await agent.must("observe")
    await agent.must("renew")
    await eventually(lambda: reads("internal", "STEP_UP"))
    await cluster.log_in(subject, "clerk", strong=False, agent=cluster.agent(FIREFOX))


async def use(stack, url):
    async with Cluster(stack).connected() as cluster, aclosing(KafkaBus(cluster.settings, Metrics())) as bus:
        run = await cluster.admin.start_training()
        await bus.publish(Topic.VERDICTS, [Message("anyone", b"not a verdict")])
        # A rate needs a counter to rise between two scrapes, and some are born at their first count.
        for number in range(3):
            await visit(cluster, f"clerk-{number}")
            await asyncio.to_thread(wait_for_scrapes, url)
        assert (await ended(cluster.admin, run)).outcome == "too_few_examples"


def wait_for_scrapes(url):
    [(_, now)] = series(url, "vector(time())")
    until(lambda: series(url, f"count(timestamp(up) > {now} and up == 1) == {sum(REPLICAS.values())}"), "scrapes")


@pytest.fixture(scope="module")
def prometheus(backing, tmp_path_factory):
    with stack_of(backing, REPLICAS) as stack, scraping(stack, tmp_path_factory.mktemp("prometheus")) as url:
        wait_for_scrapes(url)
        asyncio.run(use(stack, url))
        wait_for_scrapes(url)
        yield url


@pytest.mark.parametrize("panel", QUERIES)
def test_a_panel_has_data_with_the_labels_in_its_legend(prometheus, panel):
    [(labels, _), *_] = until(lambda: series(prometheus, QUERIES[panel]), QUERIES[panel], 15)
    assert set(re.findall(r"\{\{(\w+)\}\}", TARGETS[panel].get("legendFormat", ""))) <= labels.keys()


def test_every_metric_and_label_that_a_query_names_exists(prometheus):
    """A misspelt name is no error to Prometheus: the alert would just never fire."""
    text = " ".join([*(rule["expr"] for rule in RULES), *QUERIES.values()])
    names = set(re.findall(r"\b(?:kenward|process)_\w+", text))
    assert names - set(ask(prometheus, "label/__name__/values")) == set()
    for name, selector in re.findall(r"(kenward_\w+)\{(.*?)\}", text):
        labels = set(ask(prometheus, "labels", **{"match[]": name}))
        assert set(re.findall(r"(\w+)[=!]", selector)) <= labels, name
    assert not [label for label in ask(prometheus, "labels") if label.startswith("exported_")]


def test_the_first_dead_letter_raises_its_alert_and_no_other_fires(prometheus):
    [(alert, _)] = until(lambda: series(prometheus, 'ALERTS{alertstate="firing"}'), "an alert")
    assert (alert["alertname"], alert["topic"], alert["group"]) == ("KenwardDeadLetters", "verdicts", "policy")
    rules = [rule for group in ask(prometheus, "rules")["groups"] for rule in group["rules"]]
    assert [rule["health"] for rule in rules] == ["ok"] * len(RULES)


def test_counters_that_may_count_only_once_start_from_zero(prometheus):
    for name in ('dead_letters_total{topic="verdicts"}', 'training_runs_total{outcome="too_few_examples"}'):
        rise = until(partial(series, prometheus, f"sum(kenward_{name} - min_over_time(kenward_{name}[1h])) > 0"), name)
        assert rise == [({}, 1)]


def test_the_panels_name_the_doubted_family_and_show_an_outbox_only_for_policy(prometheus):
    def shown(panel, label):
        return {labels[label]: value for labels, value in series(prometheus, QUERIES[f"{panel} (A)"])}

    doubted = partial(shown, "access: Enrolled browsers doubted, by family", "family")
    until(lambda: len(doubted()) > 1, "the detector to judge both families")
    assert doubted() == {"chrome": 0, "firefox": 1}
    assert shown("pipeline: Replicas answering", "job") == REPLICAS
    assert len(shown("pipeline: Outbox", "instance")) == REPLICAS["policy"]
