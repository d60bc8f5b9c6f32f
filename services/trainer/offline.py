"""Learns every subject from recordings alone, and weighs whole sessions against them."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..common.windows import Motion
from ..learning.behaviour.motor import Motor
from ..learning.behaviour.terms import Events, Input, Samples
from .embedding import fit_embedding

# About six hours of steady use for each subject.
_ROOM = 32
_SLOWEST_GAP_MS = 125
_MOST_STEPS = 2000
_FEWEST_SAMPLES, _FEWEST_FOR_ENCODER = 3, 4


def risks(enrolment: Sequence[tuple[str, Events]], probes: Sequence[tuple[str, Events]]) -> list[float | None]:
    """Each recording comes with its subject. There is no risk where either side has too little input."""
    if (speed := _speed_up(enrolment)) > 1:
        faster = np.array([speed, 1, 1, 1])
        enrolment, probes = ([(name, events / faster) for name, events in some] for some in (enrolment, probes))
    blank = Motor(Input.POINTER, {}, {}, _ROOM)
    sessions: dict[str, list[Samples]] = defaultdict(list)
    for subject, events in enrolment:
        sessions[subject].append(blank.cut_whole(events))
    subjects = {name: all_ for name, some in sessions.items() if len(all_ := np.concatenate(some)) >= _FEWEST_SAMPLES}
    profiles = {name: blank.learn(name, {}, samples) for name, samples in subjects.items()}
    encoder = (
        fit_embedding(Input.POINTER, list(subjects.values()), 0, "cpu", _MOST_STEPS)
        if len(subjects) >= _FEWEST_FOR_ENCODER
        else {}
    )
    sense = Motor(Input.POINTER, profiles, encoder, _ROOM)
    found: list[float | None] = [None] * len(probes)
    # By subject, so that each model is fitted once.
    for place in sorted(range(len(probes)), key=lambda place: probes[place][0]):
        subject, events = probes[place]
        if subject in profiles and len(samples := sense.cut_whole(events)):
            found[place] = sense.risk(subject, profiles[subject], samples)
    return found


def _speed_up(enrolment: Sequence[tuple[str, Events]]) -> float:
    """In a recording that is sampled more slowly than a stroke's pause, every step would end a stroke."""
    gaps = np.concatenate([np.diff(events[events[:, 1] == Motion.MOVE, 0]) for _, events in enrolment])
    return float(np.median(gaps[gaps > 0])) / _SLOWEST_GAP_MS if (gaps > 0).any() else 1
