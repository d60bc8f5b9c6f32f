"""Measures the matcher on the lab captures of ulixee/double-agent (MIT), which set none of its weights."""

import argparse
import statistics
import timeit
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, permutations
from pathlib import Path

import orjson

from kenward.learning import matcher
from kenward.learning.captures import Fingerprint, read_capture
from kenward.learning.manifest import STARTER, read_manifest
from kenward.learning.matcher import Likeness
from kenward.learning.scoring import Weights

compare = partial(matcher.compare, weights=Weights.of(read_manifest(STARTER.read_bytes())))

ENGINES = {"chrome": "blink", "edge": "blink", "firefox": "gecko", "safari": "webkit"}


@dataclass(frozen=True)
class Sample:
    os: str
    family: str
    version: int
    components: dict[str, object]
    fingerprint: Fingerprint

    @property
    def kind(self) -> tuple[str, str]:
        """The system family and engine by the data set's labels, not by the matcher's own reading."""
        legacy_edge = self.family == "edge" and self.version < 79
        return self.os.split("_")[0], "edgehtml" if legacy_edge else ENGINES[self.family]

    def posing_as(self, victim: "Sample") -> Fingerprint:
        components = self.components | {"userAgent": victim.components["userAgent"]}
        return read_capture(orjson.dumps({"components": components}))


def load(lines: list[bytes]) -> list[Sample]:
    return [
        Sample(row["os"], row["family"], row["version"], row["components"], read_capture(line))
        for line, row in zip(lines, map(orjson.loads, lines), strict=True)
    ]


def version_steps(samples: list[Sample]) -> list[tuple[Sample, Sample]]:
    """The first run of each version, with that of the next version of the same browser and system."""
    histories: dict[object, dict[int, Sample]] = defaultdict(dict)
    for sample in samples:
        histories[sample.os, sample.family, sample.kind].setdefault(sample.version, sample)
    return [(runs[a], runs[b]) for runs in histories.values() for a, b in pairwise(sorted(runs))]


def report(name: str, pairs: list[tuple[Sample, Sample]], *, copied: bool = False) -> None:
    counts = Counter(
        compare(older.fingerprint, newer.posing_as(older) if copied else newer.fingerprint).likeness
        for older, newer in pairs
    )
    print(f"{name:<46}{len(pairs):>7}" + "".join(f"{counts[likeness]:>15}" for likeness in Likeness))


def median_microseconds(calls: Iterable[partial[object]]) -> float:
    return statistics.median(timeit.timeit(call, number=20) / 20 * 1e6 for call in calls)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("captures", type=Path, help="fingerprintjs2_lab.jsonl")
    lines = parser.parse_args().captures.read_bytes().splitlines()
    samples = load(lines)
    pairs = list(permutations(samples, 2))
    strangers = [(a, b) for a, b in pairs if a.kind != b.kind]
    alike = [(a, b) for a, b in pairs if a.kind == b.kind]
    rebranded = [(a, b) for a, b in alike if a.os == b.os and a.family != b.family]

    print(f"{'':<46}{'pairs':>7}" + "".join(f"{each.name.lower():>15}" for each in Likeness))
    report("version steps", version_steps(samples))
    report("another system family or engine", strangers)
    report("  with the user agent copied", strangers, copied=True)
    report("Chrome and Edge on one system", rebranded)
    report("  with the user agent copied", rebranded, copied=True)
    report(
        "one browser on two macOS releases",
        [(a, b) for a, b in alike if a.os != b.os and a.family == b.family],
    )

    comparing = median_microseconds(partial(compare, a.fingerprint, b.fingerprint) for a, b in pairs[::17])
    reading = median_microseconds(partial(read_capture, line) for line in lines)
    print(f"\nmedian time: {comparing:.0f} µs a compare, {reading:.0f} µs to read a capture")


if __name__ == "__main__":
    main()
