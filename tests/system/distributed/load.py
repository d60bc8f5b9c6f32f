"""Steady load that remembers what it was promised."""

import asyncio
import itertools
from collections import Counter
from contextlib import asynccontextmanager, suppress

import httpx

from kenward.client import KenwardError, Resource
from kenward.common.proofs import verify_proof
from kenward.v1.audit_pb2 import AuditRecord
from kenward.v1.types_pb2 import Effect
from tests.captures import FIREFOX
from tests.embedded import ORIGIN, eventually

_PAUSE = 0.05


class Load:
    def __init__(self, cluster):
        self.cluster = cluster
        self.observations = set()  # acknowledged
        self.decisions = []  # answered
        self.wrongly_allowed = []
        self.done, self.failed = Counter(), Counter()

    @asynccontextmanager
    async def running(self):
        cluster = self.cluster
        owners = [await cluster.log_in(f"owner-{number}") for number in range(6)]
        clerk = await cluster.log_in("clerk", "clerk")
        thief = await cluster.log_in("owner-0", strong=False, agent=cluster.agent(FIREFOX))
        self._owners, self._numbers, self._stopping = itertools.cycle(owners), itertools.count(), False
        self._everyone = itertools.cycle([*owners, clerk, thief])
        self._barred = itertools.cycle([clerk, thief])
        steps = {
            self._observe: _PAUSE / 2,
            self._check: _PAUSE,
            self._relabel: _PAUSE,
            self._revoke: 0.3,
            self._renew: 0.5,
        }
        async with asyncio.TaskGroup() as tasks:
            for step, pause in steps.items():
                tasks.create_task(self._repeat(step, pause))
            try:
                yield self
            finally:
                self._stopping = True

    async def goes_on(self):
        """Waits until every kind of request has succeeded again."""
        wanted = self.done + Counter(_observe=30, _check=10, _relabel=3, _revoke=2, _renew=2)

        async def reached():
            return self.done >= wanted

        await eventually(reached, 120)

    async def _repeat(self, step, pause):
        while not self._stopping:
            succeeded = False
            with suppress(KenwardError, httpx.TransportError):
                succeeded = await step()
            (self.done if succeeded else self.failed)[step.__name__] += 1
            await asyncio.sleep(pause)

    async def _observe(self):
        agent = next(self._owners)
        body, observation_pass = agent.body(), agent.observation_pass
        proof = agent.proof("observe", body)
        if accepted := (await agent.send("observe", body, proof)).status_code == 202:
            self.observations.add(verify_proof(proof, body, "observe", [ORIGIN], observation_pass).id)
        return accepted

    async def _renew(self):
        return (await next(self._everyone).call("renew")).is_success

    async def _check(self):
        await self._ask(next(self._barred), "confidential", may_allow=False)
        return await self._ask(next(self._owners), "confidential", may_allow=True)

    async def _relabel(self):
        """The two replicas take turns, so the check usually goes to the one that did not write."""
        owner, memo = next(self._owners), Resource("memo", "1")
        revision = await self.cluster.admin.set_labels([Resource("memo", "1", "internal")])
        opened = await self._ask(owner, memo, may_allow=True, revision=revision)
        revision = await self.cluster.admin.remove_label("memo", "1")
        await self._ask(owner, memo, may_allow=False, revision=revision)
        return opened

    async def _revoke(self):
        subject = f"leaver-{next(self._numbers)}"
        try:
            agent = await self.cluster.log_in(subject)
        except AssertionError:  # the collector refused, as it may during a fault
            return False
        opened = await self._ask(agent, "confidential", may_allow=True)
        revision = await self.cluster.admin.revoke_browser(subject, agent.browser_id)
        for _ in range(2):
            await self._ask(agent, "public", may_allow=False, revision=revision)
        return opened

    async def _ask(self, agent, resource, *, may_allow, revision=0):
        decision = await self.cluster.read(agent, resource, revision=revision)
        self.decisions.append(decision)
        if decision.allowed and not may_allow:
            self.wrongly_allowed.append(decision)
        return decision.allowed

    async def stored_observations(self):
        return Counter(row["id"] for row in await self.cluster.rows("SELECT id FROM observations"))

    async def audited_decisions(self):
        """How often each id is in the log with each effect."""
        rows = await self.cluster.rows("SELECT writer, sequence, record FROM audit_records WHERE writer <> 'changes'")
        return Counter(
            (
                f"{writer}-{sequence}",
                Effect.Name(AuditRecord.FromString(record).decision.effect).removeprefix("EFFECT_"),
            )
            for writer, sequence, record in rows
        )
