"""Simulated sessions, resources and questions, from one seed."""

import random
from functools import cached_property
from typing import NamedTuple

LEVELS = ("public", "internal", "confidential", "secret")
COMPARTMENTS = ("finance", "people")
# Each identity's clearance, and what it may do to a report.
IDENTITIES = {
    "clerk": ("internal", ("read",)),
    "analyst": ("confidential:finance", ("read", "write")),
    "director": ("secret:finance,people", ("read", "write")),
}
LABELS = ("public", "internal", "internal", "confidential:finance", "confidential:people", "secret:finance,people")
USER_AGENT = (
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{}.0.0.0 Safari/537.36"
)


class User(NamedTuple):
    name: str
    identity: str
    trusted: bool
    address: str
    user_agent: str


class Question(NamedTuple):
    user: User
    action: str
    id: str
    label: str


def spelled_out(label: str) -> dict[str, object]:
    """For an engine that knows no labels."""
    level, _, compartments = label.partition(":")
    return {"level": LEVELS.index(level), "compartments": compartments.split(",") if compartments else []}


class Workload:
    def __init__(self, sessions: int = 10_000, resources: int = 1_000_000) -> None:
        self._random = chance = random.Random(1)
        self.labels = chance.choices(LABELS, k=resources)
        self.users = [
            User(
                f"user-{number}@example.org",
                chance.choice(list(IDENTITIES)),
                chance.random() < 0.8,
                f"10.{number >> 16}.{number >> 8 & 255}.{number & 255}",
                USER_AGENT.format(chance.randrange(140, 157)),
            )
            for number in range(sessions)
        ]

    @staticmethod
    def id_of(number: int) -> str:
        return f"report-{number:07}"

    def question(self, user: User | None = None) -> Question:
        chance, number = self._random, self._random.randrange(len(self.labels))
        action = "read" if chance.random() < 0.8 else "write"
        return Question(user or chance.choice(self.users), action, self.id_of(number), self.labels[number])

    @cached_property
    def singles(self) -> list[list[Question]]:
        return [[self.question()] for _ in range(30_000)]

    @cached_property
    def batches(self) -> list[list[Question]]:
        return [[self.question(user) for _ in range(50)] for user in self._random.choices(self.users, k=2000)]
