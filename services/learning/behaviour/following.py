"""Everything that is watched in one browser, and what its subject's profiles learn from it. It does no I/O."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from ...common.verdicts import Kind
from . import harvesting
from .replays import replayed
from .rhythm import note_activity
from .scripted import scripted
from .stored import from_bytes, joined, parted, to_bytes
from .terms import MOTOR, Arrays, Check, Events, Input, Sense
from .watching import Watch

ACTIVITY = "activity"
# A subject's profiles by name: one for each kind of input and its debt, a habit for each check, and its activity.
Profiles = dict[str, Arrays]


class Abnormal(NamedTuple):
    name: str
    input: Input
    check: Check
    # Whether doing it again straight after a step-up makes it the subject's habit.
    teachable: bool = False

    @property
    def key(self) -> str:
        return f"{self.name}_{self.input}"


CHECKS = (
    Abnormal("scripted", Input.POINTER, scripted),
    *(Abnormal("replayed", one, replayed) for one in MOTOR),
    Abnormal("bulk_reading", Input.USAGE, harvesting.bulk_reading, teachable=True),
    Abnormal("probing", Input.USAGE, harvesting.probing, teachable=True),
)
_UNLIKE = {
    Input.POINTER: "The pointer does not move as this subject's does",
    Input.TOUCH: "The screen is not touched as this subject touches it",
    Input.KEYS: "The typing is not like this subject's",
    Input.USAGE: "What is opened, and when, is not like this subject's use",
}


class Alarm(NamedTuple):
    kind: Kind
    name: str
    summary: str


def profile_names(input: Input) -> list[str]:
    return [
        input,
        f"{input}_debt",
        *(one.key for one in CHECKS if one.input is input),
        *[ACTIVITY] * (input is Input.USAGE),
    ]


@dataclass
class Following:
    watches: dict[Input, Watch] = field(default_factory=dict)
    # By a check's key.
    recent: dict[str, Arrays] = field(default_factory=dict)
    # Of each input's last event. A window's times start from it.
    ends: dict[Input, float] = field(default_factory=dict)
    # Until then, what follows a step-up is learned, and each of these checks may be set off once.
    teaching_until_ms: int = 0
    excused: set[str] = field(default_factory=set)

    def follow(
        self, subject: str, profiles: Profiles, input: Input, sense: Sense, events: Events, trusted: bool, hours: float
    ) -> Alarm | None:
        """Updates `profiles`. The checks come first, so that a script or a recording teaches nothing."""
        if input is not Input.USAGE:
            events = events.copy()
            events[:, 0] += self.ends.get(input, 0)
            self.ends[input] = events[-1, 0]
        for one in CHECKS:
            if one.input is input:
                checked = one.check(profiles[one.key], self.recent.get(one.key, {}), events, trusted)
                profiles[one.key], self.recent[one.key] = checked.habit, checked.recent
                if checked.summary and trusted and one.key in self.excused:
                    self.excused.remove(one.key)
                    profiles[one.key] = harvesting.accept(checked.habit, checked.recent)
                elif checked.summary:
                    return Alarm(Kind.ABNORMAL_ACCESS, one.name, checked.summary)
        if input is Input.USAGE and trusted:
            profiles[ACTIVITY] = note_activity(profiles[ACTIVITY], events[:, 0])
        with self._watch(input, profiles) as watch:
            profiles[input], unusual = watch.follow(sense, subject, profiles[input], events, trusted, hours)
        if unusual is None:
            return None
        return Alarm(Kind.BEHAVIOUR, input, f"{_UNLIKE[input]}{': ' * bool(unusual)}{', '.join(unusual)}.")

    def step_up(self, senses: Mapping[Input, Sense], answered: str, until_ms: int) -> None:
        """`answered` names the alarm that stood, if any."""
        for input, sense in senses.items():
            self.watches.setdefault(input, Watch()).step_up(sense, answered == input)
        self.excused = {one.key for one in CHECKS if one.teachable and one.name == answered}
        self.teaching_until_ms = until_ms
        self.recent.clear()

    @contextmanager
    def _watch(self, input: Input, profiles: Profiles) -> Iterator[Watch]:
        """The debt is the subject's, whichever browser it was run up in."""
        watch, name = self.watches.setdefault(input, Watch()), f"{input}_debt"
        watch.debt = before = float(profiles[name].get("debt", [0])[0])
        yield watch
        if watch.debt != before:
            profiles[name] = {"debt": np.array([watch.debt])}

    def pass_time(self, now_ms: int) -> None:
        if now_ms > self.teaching_until_ms:
            self.excused.clear()
            for watch in self.watches.values():
                watch.taught = 0

    def to_bytes(self) -> bytes:
        excused = [one.key in self.excused for one in CHECKS]
        parts = self.recent | {
            "step_up": {"until_ms": np.array([self.teaching_until_ms]), "excused": np.array(excused)}
        }
        for input, watch in self.watches.items():
            numbers = np.array([watch.bits, watch.taught, watch.answering, self.ends.get(input, 0)])
            parts[input], parts[f"{input}_carried"] = {"numbers": numbers, "pending": watch.pending}, watch.carried
        return to_bytes(joined(parts))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        parts, following = parted(from_bytes(data)), cls()
        if stored := parts.pop("step_up", None):
            following.teaching_until_ms = int(stored["until_ms"][0])
            following.excused = {one.key for one in compress(CHECKS, stored["excused"])}
        for input in Input:
            if stored := parts.pop(input, None):
                bits, taught, answering, following.ends[input] = stored["numbers"].tolist()
                carried = parts.pop(f"{input}_carried", {})
                following.watches[input] = Watch(
                    bits, stored["pending"], carried, int(taught), answering=bool(answering)
                )
        following.recent = parts
        return following
