"""What every kind of input has in common, so that the detector, the commands and the evaluation treat them alike."""

from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

# A row for each event, in order of time. The first column is milliseconds; Input names the rest.
Events = NDArray[np.float64]
# A row for each stretch of events that is judged as one.
Samples = NDArray[np.float32]
# State of a bounded size, which is stored as safetensors. It is empty at first, and never changed in place.
Arrays = Mapping[str, NDArray[Any]]


class Input(StrEnum):
    # Motion (common/windows.py), x and y.
    POINTER = "pointer"
    # Motion, x, y, pressure from 0 to 1, and the contact's width. Lengths are CSS pixels.
    TOUCH = "touch"
    # At each press: the KeyClass, and the milliseconds that it was held.
    KEYS = "keys"
    # At each decision, by the epoch: 24 bits of hash for the resource, 24 for its type and the action, and the Access
    # (common/accesses.py).
    USAGE = "usage"


MOTOR = Input.POINTER, Input.TOUCH, Input.KEYS


class Opinion(NamedTuple):
    # For each sample, the evidence that it is someone else's. For the subject's own, 2 ** bits averages 1 at most.
    bits: NDArray[np.float64]
    # What stood out most, in a few words each, such as "faster movements".
    unusual: tuple[str, ...]


class Sense(Protocol):
    """Knows one kind of input, and how other subjects differ in it."""

    # Of steady use. With the budget for false alarms, it sets the threshold.
    @property
    def samples_an_hour(self) -> float: ...

    def cut(self, carried: Arrays, events: Events) -> tuple[Samples, Arrays]:
        """Also gives what must be carried to the next events."""

    def judge(self, subject: str, profile: Arrays, samples: Samples) -> Opinion | None:
        """None until the profile is enough to form an opinion."""

    def learn(self, subject: str, profile: Arrays, samples: Samples) -> Arrays: ...

    def size(self, profile: Arrays) -> int:
        """The samples learned."""

    def top_features(self, subject: str, profile: Arrays) -> Sequence[tuple[str | int, float]]:
        """What sets the subject apart, in words or as usage keys, with weights."""


class Checked(NamedTuple):
    habit: Arrays
    recent: Arrays
    # What was abnormal, in a sentence, or nothing.
    summary: str = ""


# Looks for one kind of abnormal access. It takes the subject's habit, the session's recent state, new events, and
# whether the habit may learn from them.
Check = Callable[[Arrays, Arrays, Events, bool], Checked]
