"""When a subject is active, and whether that has a period and a structure that chance would not give."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .terms import Arrays

HOURS = 8 * 7 * 24
_LEAST_HOURS, _LEAST_ACTIVE_HOURS = 4 * 24, 8
_LONGEST_PERIOD = 8 * 24
_SURROGATES = 39

_Series = NDArray[np.float64]


@dataclass(frozen=True)
class Consistency:
    value: float
    # The mean over shuffles of the same hours.
    surrogates: float
    # One-sided: the chance that a shuffle is as structured.
    p_value: float


@dataclass(frozen=True)
class Rhythm:
    # From the first activity in the last eight weeks until now.
    hours: int
    # Active minutes on an average day, for each hour of it in UTC.
    by_hour: tuple[float, ...]
    # None unless the autocorrelation confirms a peak of the periodogram.
    period_hours: int | None = None
    # Periods in hours, each with its power as a share of the peak's.
    periodogram: tuple[tuple[int, float], ...] = ()
    # For each lag in hours, from zero.
    autocorrelation: tuple[float, ...] = ()
    sample_entropy: Consistency | None = None
    hurst: Consistency | None = None


def note_activity(activity: Arrays, times_ms: ArrayLike) -> Arrays:
    """Keeps the hours that had any activity, each with a bit for every minute."""
    times = np.asarray(times_ms, np.float64).ravel()
    hours, minutes = np.divmod(times[(times >= 0) & (times < 2.0**45)].astype(np.int64) // 60_000, 60)
    if not len(hours):
        return activity
    hours, places = np.unique(np.append(activity.get("hours", hours[:0]), hours), return_inverse=True)
    bits = np.zeros(len(hours), np.int64)
    np.bitwise_or.at(bits, places, np.append(activity.get("minutes", bits[:0]), 1 << minutes))
    kept = hours > hours[-1] - HOURS
    return {"hours": hours[kept], "minutes": bits[kept]}


def rhythm_of(activity: Arrays, now_ms: float) -> Rhythm:
    now, hours = int(now_ms // 3_600_000), activity.get("hours", np.zeros(0, np.int64))
    kept = (hours > now - HOURS) & (hours <= now)
    if not kept.any():
        return Rhythm(0, (0.0,) * 24)
    first = hours[kept][0]
    series = np.zeros(now + 1 - first)
    series[hours[kept] - first] = np.bitwise_count(activity["minutes"][kept])
    of_day = np.arange(first, now + 1) % 24
    by_hour = tuple((np.bincount(of_day, series, 24) / np.maximum(np.bincount(of_day, minlength=24), 1)).tolist())
    if len(series) < _LEAST_HOURS or kept.sum() < _LEAST_ACTIVE_HOURS or not series.std():
        return Rhythm(len(series), by_hour)
    centred, longest = series - series.mean(), min(_LONGEST_PERIOD, len(series) // 2)
    periods = np.arange(2, longest + 1)
    power = np.abs(np.exp(-2j * np.pi * np.arange(len(series)) / periods[:, None]) @ centred) ** 2
    correlation = np.correlate(centred, centred, "full")[len(series) - 1 :][: longest + 1] / (centred @ centred)
    return Rhythm(
        len(series),
        by_hour,
        _period(periods, power, correlation, len(series)),
        tuple(zip(periods.tolist(), (power / power.max()).tolist(), strict=True)),
        tuple(correlation.tolist()),
        _against_surrogates(sample_entropy, series, -1),
        _against_surrogates(hurst_exponent, series, 1),
    )


def _period(periods: NDArray[np.int64], power: _Series, correlation: _Series, hours: int) -> int | None:
    """The strongest peak of the periodogram that the autocorrelation confirms."""
    # Noise has exponentially distributed power, whose median is its mean times ln 2. This is its 5% level.
    strong = power > np.median(power) / np.log(2) * np.log(len(periods) / 0.05)
    peaks = strong & (power >= np.append(power[1:], np.inf)) & (power >= np.append(0, power[:-1]))
    for peak in periods[peaks][np.argsort(-power[peaks])].tolist():
        # Short spells of work put as much power into a day's harmonics as into the day.
        multiples = [lag for lag in range(peak, len(correlation), peak) if lag == peak or lag <= 24]
        period = max(multiples, key=lambda lag: correlation[lag])
        # A hill, and not the slope that any long spell of activity leaves.
        if correlation[period] - max(0.0, correlation[period // 2 : period].min()) > 2 / np.sqrt(hours):
            return period
    return None


def sample_entropy(series: _Series) -> float:
    """Of runs of two hours, which match within a fifth of the standard deviation. The series holds whole minutes."""
    runs, counts = np.unique(np.convolve(series, (1, 64, 64**2), "valid"), return_counts=True)
    columns, tolerance = (runs // [[64**2], [64], [1]] % 64).astype(np.int8), int(0.2 * series.std())
    first, second, third = np.abs(columns[:, :, None] - columns[:, None]) <= tolerance
    weights = counts.astype(np.float32)
    shorter, longer = (weights @ close @ weights - counts.sum() for close in (first & second, first & second & third))
    return float(np.log(max(shorter, 1) / max(longer, 1)))


def hurst_exponent(series: _Series) -> float:
    """By rescaled range."""
    sizes, ranges = [], []
    for size in 2 ** np.arange(3, int(np.log2(len(series)))):
        blocks = series[len(series) % size :].reshape(-1, size)
        blocks = blocks[blocks.std(axis=1) > 0]
        if len(blocks):
            walks = np.cumsum(blocks - blocks.mean(axis=1, keepdims=True), axis=1)
            sizes.append(size)
            ranges.append(np.mean(np.ptp(walks, axis=1) / blocks.std(axis=1)))
    return float(np.polyfit(np.log(sizes), np.log(ranges), 1)[0]) if len(sizes) > 1 else 0.5


def _against_surrogates(measure: Callable[[_Series], float], series: _Series, structured: int) -> Consistency:
    chance, value = np.random.default_rng(0), measure(series)
    shuffled = np.array([measure(chance.permutation(series)) for _ in range(_SURROGATES)])
    as_structured = int(np.sum(structured * shuffled >= structured * value))
    return Consistency(value, float(shuffled.mean()), (1 + as_structured) / (1 + _SURROGATES))
