"""`python -m benchmarks.evaluation.stalker FILE`: the matcher's scoring and fitting on FP-Stalker's pairs.

The file holds similarities and no values, so they are graded here, and the product takes over from the grades.
"""

import argparse
import csv
from collections.abc import Sequence
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

from kenward.learning.attribute import Cause, Group, Matched
from kenward.learning.levels import Level, always
from kenward.learning.scoring import Grade, terms
from kenward.trainer.regression import fit_weights

FOLDS = 5
# Each column takes the group and the cause of the product's attribute that is most like it.
COLUMNS = {
    "acceptHttp": (Group.BROWSER, Cause.UPDATE),
    "encodingHttp": (Group.BROWSER, Cause.UPDATE),
    "browserFamily": (Group.BROWSER, Cause.NOTHING),
    "userAgentHttp": (Group.BROWSER, Cause.REFIT),
    "pluginsJS": (Group.BROWSER, Cause.REFIT),
    "cookiesJS": (Group.BROWSER, Cause.REFIT),
    "dntJS": (Group.BROWSER, Cause.REFIT),
    "localJS": (Group.BROWSER, Cause.REFIT),
    "os": (Group.SYSTEM, Cause.NOTHING),
    "platformJS": (Group.SYSTEM, Cause.NOTHING),
    "canvasJSHashed": (Group.GRAPHICS, Cause.UPDATE),
    "rendererWebGLJS": (Group.GRAPHICS, Cause.REFIT),
    "vendorWebGLJS": (Group.GRAPHICS, Cause.REFIT),
    "fontsFlashHashed": (Group.FONTS, Cause.REFIT),
    "resolutionJS": (Group.SCREEN, Cause.DISPLAY),
    "languageHttp": (Group.LOCALE, Cause.LANGUAGE),
    "timezoneJS": (Group.LOCALE, Cause.TRAVEL),
}
# The similarities from which each level holds, the discount within a group, and the pull toward m and u.
SETTINGS = list(product([(1,), (1, 0.75), (1, 0.9, 0.75), (1, 0.95, 0.9, 0.75)], [0.5, 1.0], [0.1, 1.0, 10.0]))


def equal_error_rate(scores: np.ndarray, same: np.ndarray) -> float:
    """Where the two error curves cross, between the thresholds on either side."""
    cuts = np.append(np.unique(scores), np.inf)
    missed = np.searchsorted(np.sort(scores[same]), cuts) / same.sum()
    passed = 1 - np.searchsorted(np.sort(scores[~same]), cuts) / (~same).sum()
    return float(np.interp(0, missed - passed, missed))


class Pairs:
    def __init__(self, path: Path) -> None:
        rows = list(csv.DictReader(path.read_text().splitlines()))
        self.similarities = np.array([[float(row[name]) for name in COLUMNS] for row in rows])
        self.same = np.array([row["same"] == "1" for row in rows])
        # Rows are ordered by browser, so each class is cut into contiguous folds.
        self.fold = np.zeros(len(rows), int)
        for kind in (self.same, ~self.same):
            self.fold[kind] = np.arange(kind.sum()) * FOLDS // kind.sum()
        self.scores_without = cache(self._scores_without)

    def _scores_without(self, held_out: frozenset[int], setting: tuple[Sequence[float], float, float]) -> np.ndarray:
        """Of every pair, with m, u and the weights from the other folds."""
        cuts, discount, pull = setting
        training = ~np.isin(self.fold, list(held_out))
        levels = (self.similarities[:, :, None] < np.array(cuts)).sum(axis=2)
        rows = [
            self._row(name, column, training, len(cuts) + 1) for name, column in zip(COLUMNS, levels.T, strict=True)
        ]
        patterns, pattern_of = np.unique(levels, axis=0, return_inverse=True)
        found = [
            terms([Grade(row, row.levels[level]) for row, level in zip(rows, one, strict=True)], discount=discount)
            for one in patterns
        ]
        weights = fit_weights(
            *([found[one] for one in pattern_of[training & kind]] for kind in (self.same, ~self.same)), pull
        )
        return np.array([sum(map(weights.weigh, one)) for one in found])[pattern_of]

    def _row(self, name: str, levels: np.ndarray, training: np.ndarray, count: int) -> Matched:
        m, u = (np.bincount(levels[training & kind], minlength=count) + 0.5 for kind in (self.same, ~self.same))
        graded = tuple(Level(str(level), always, m[level] / m.sum(), u[level] / u.sum()) for level in range(count))
        return Matched(name, group=COLUMNS[name][0], cause=COLUMNS[name][1], levels=graded, source="")

    def out_of_fold(self, folds: set[int], setting: object, unseen: set[int]) -> np.ndarray:
        scores = np.zeros(len(self.same))
        for fold in folds:
            scores[self.fold == fold] = self.scores_without(frozenset({fold, *unseen}), setting)[self.fold == fold]
        return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path, help="fpstalker_pairs.csv")
    pairs = Pairs(parser.parse_args().pairs)
    scores = np.zeros(len(pairs.same))
    for fold in range(FOLDS):
        inner, rest = set(range(FOLDS)) - {fold}, pairs.fold != fold
        errors = [equal_error_rate(pairs.out_of_fold(inner, one, {fold})[rest], pairs.same[rest]) for one in SETTINGS]
        setting = SETTINGS[int(np.argmin(errors))]
        scores += pairs.out_of_fold({fold}, setting, set())
        print(f"fold {fold}: {setting}, inner EER {min(errors):.2%}")
    random = np.random.default_rng(0)
    draws = (random.integers(len(scores), size=len(scores)) for _ in range(2000))
    low, high = np.percentile([equal_error_rate(scores[one], pairs.same[one]) for one in draws], [2.5, 97.5])
    print(f"EER {equal_error_rate(scores, pairs.same):.2%}; 95% bootstrap interval {low:.2%} to {high:.2%}")


if __name__ == "__main__":
    main()
