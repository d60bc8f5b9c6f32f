"""Simulated people. `person` fixes the habits, and `seed` the sitting. Numbers are whole, as the agent's are."""

import numpy as np

from kenward.common.windows import KeyClass, Motion


def _habits(person, seed, kind, count):
    """Factors round 1, which move a little from one sitting to the next."""
    random = np.random.default_rng([person, seed, kind, 1])
    own = np.random.default_rng([person, kind]).uniform(-0.6, 0.6, count)
    return np.exp(own + random.normal(0, 0.02, count)), random


def _path(start, end, steps, skew, bow, tremor, random):
    along = np.linspace(0, 1, steps + 1)[1:] ** skew
    along = (10 * along**3 - 15 * along**4 + 6 * along**5)[:, None]
    line = end - start
    bend = np.sin(np.pi * along) * line[::-1] * (1, -1) * bow
    return start + along * line + bend + random.normal(0, tremor, (steps, 2))


def _until(rows, seconds):
    events = np.array(rows, float)
    events[:, 0] = events[:, 0].round()
    return events[events[:, 0] < seconds * 1000]


def pointer(person, seconds, seed=0):
    """Points and clicks within 1,000 by 600 pixels, at 60 events a second."""
    (pace, skew, bow, tremor, wait, hold, rest, reach), random = _habits(person, seed, 0, 8)
    rows, now, place = [], 0.0, np.array([500.0, 300.0])
    while now < seconds * 1000:
        vary = random.lognormal(0, 0.15, 6)
        target = np.clip(place + random.normal(0, 220 * reach, 2), 40, (960, 560))
        steps = int((12 + np.hypot(*(target - place)) / 30) * pace * vary[0])
        path = _path(place, target, steps, skew * vary[1], 0.3 * np.log(bow) * vary[2], tremor**2, random)
        for place in path:
            now += 1000 / 60
            rows.append((now, Motion.MOVE, *np.clip(place, 0, (999, 599)).round()))
        for motion, gap in ((Motion.DOWN, 120 * wait * vary[3]), (Motion.UP, 90 * hold * vary[4])):
            now += gap
            rows.append((now, motion, *rows[-1][2:]))
        now += 300 * rest * vary[5]
    return _until(rows, seconds)


def touch(person, seconds, seed=0):
    """Swipes up and down a phone."""
    (pace, skew, bow, side, height, reach, press, width, rest), random = _habits(person, seed, 1, 9)
    rows, now = [], 0.0
    while now < seconds * 1000:
        vary = random.lognormal(0, 0.12, 7)
        start = np.array([170 * side, 300 + 150 * height]) + random.normal(0, 20, 2)
        end = start + np.array([random.normal(0, 15), random.choice([-1, -1, -1, 0.7]) * 170 * reach * vary[0]])
        path = [start, *_path(start, end, int(16 * pace * vary[1]), skew * vary[2], 0.3 * np.log(bow), 0.5, random)]
        contact = round(min(1, 0.45 * press * vary[3]), 2), round(22 * width * vary[4])
        for motion, place in zip([Motion.DOWN, *[Motion.MOVE] * (len(path) - 2), Motion.UP], path, strict=True):
            now += 1000 / 60
            rows.append((now, motion, *place.round(), *contact))
        now += 900 * rest * vary[5]
    return _until(rows, seconds)


def keys(person, seconds, seed=0):
    habits, random = _habits(person, seed, 2, 11)
    holds, gaps, (spread, slips, capitals) = 95 * habits[:4], 190 * habits[4:8], habits[8:]
    rows, now = [], 0.0
    while now < seconds * 1000:
        word = [KeyClass.MODIFIER] * int(random.random() < 0.15 * capitals) + [KeyClass.LETTER] * random.integers(2, 8)
        for key in [*word, *[KeyClass.EDIT] * int(random.random() < 0.2 * slips), KeyClass.SPACE]:
            now += gaps[key] * random.lognormal(0, 0.3 * spread)
            rows.append((now, key, round(holds[key] * random.lognormal(0, 0.15))))
    return _until(rows, seconds)
