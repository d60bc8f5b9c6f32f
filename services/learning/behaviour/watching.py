"""From a session's samples to an alarm, and to what its subject's profile may learn."""

import math
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import numpy as np

from .terms import Arrays, Events, Input, Samples, Sense

_MOST_PENDING = 256
# What follows a step-up is the subject's, however it looks.
TAUGHT_MINUTES, _FEWEST_TAUGHT = 2, 8


@runtime_checkable
class Discerning(Protocol):
    """A sense that asks more of what it learns than that it raises no alarm, or a lookalike could teach it."""

    def recognised(self, subject: str, profile: Arrays, samples: Samples) -> Samples: ...


def threshold(sense: Sense, false_alarm_hours: float) -> float:
    """A sum that restarts at zero takes 2 ** threshold of the subject's own samples to get there, on average.

    Every kind of input has an equal share of the budget.
    """
    return math.log2(sense.samples_an_hour * false_alarm_hours * len(Input))


@dataclass
class Watch:
    """One kind of input in one session: Page's cumulative sum of the evidence against it."""

    bits: float = 0.0
    # The samples since the sum was last zero. They are learned only once it is again, and the sense recognises them.
    pending: Samples = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    carried: Arrays = field(default_factory=dict)
    # How many more samples are learned without being judged.
    taught: int = 0
    # The subject's false alarms that their hours of use have not yet earned. Each adds the threshold once more.
    debt: float = 0.0
    # The step-up came after this input's alarm. What follows it shows whether that was false.
    answering: bool = False

    def follow(
        self, sense: Sense, subject: str, profile: Arrays, events: Events, trusted: bool, false_alarm_hours: float
    ) -> tuple[Arrays, tuple[str, ...] | None]:
        """Gives the profile, and at an alarm, what was unusual."""
        samples, self.carried = sense.cut(self.carried, events)
        return self.weigh(sense, subject, profile, samples, trusted, false_alarm_hours)

    def weigh(
        self, sense: Sense, subject: str, profile: Arrays, samples: Samples, trusted: bool, false_alarm_hours: float
    ) -> tuple[Arrays, tuple[str, ...] | None]:
        """Scores first, and learns afterwards."""
        if trusted and self.taught and len(samples):
            if self.answering and (opinion := sense.judge(subject, profile, samples)):
                self.debt += bool(opinion.bits.sum() > 0)
            profile = sense.learn(subject, profile, samples[: self.taught])
            samples, self.taught, self.answering = samples[self.taught :], max(0, self.taught - len(samples)), False
        if not len(samples):
            return profile, None
        opinion, usual = sense.judge(subject, profile, samples), threshold(sense, false_alarm_hours)
        limit, self.debt = usual * (1 + self.debt), max(0.0, self.debt - len(samples) / 2**usual)
        waiting = np.concatenate([self.pending, samples]) if len(self.pending) else samples
        cleared = 0
        for place, bits in enumerate(opinion.bits if opinion else np.zeros(len(samples)), len(self.pending) + 1):
            self.bits = max(0.0, self.bits + float(bits))
            if self.bits >= limit:
                whole = sense.judge(subject, profile, waiting[cleared:])
                return profile, whole.unusual if whole else ()
            if not self.bits:
                cleared = place
        own, self.pending = waiting[:cleared], waiting[cleared:][-_MOST_PENDING:]
        if opinion and trusted and cleared and isinstance(sense, Discerning):
            own = sense.recognised(subject, profile, own)
        return sense.learn(subject, profile, own) if trusted and len(own) else profile, None

    def step_up(self, sense: Sense, answers_alarm: bool) -> None:
        """What raised an alarm is never learned, since the owner may be answering a stranger's. What follows is."""
        self.bits, self.pending, self.carried, self.answering = 0.0, self.pending[:0], {}, answers_alarm
        self.taught = max(_FEWEST_TAUGHT, math.ceil(sense.samples_an_hour * TAUGHT_MINUTES / 60))
