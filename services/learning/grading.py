"""Finds the level at which each attribute of two fingerprints agrees."""

from collections.abc import Sequence
from typing import NamedTuple

from .attribute import Matched
from .attributes import MATCHED
from .captures import Dialect, Fingerprint, is_gap, steady_values
from .scoring import Grade, Weights


class Grading(NamedTuple):
    grades: list[Grade]
    # Those that could not be graded, each with the reason: `missing` or `incomparable`.
    ungraded: list[tuple[Matched, str]]
    # Of those, the ones that the older fingerprint showed; and of these, the ones that the browser chose not to show.
    hidden: list[Matched]
    suspect: list[Matched]
    # Graded as the same for being empty in both, which any browser can be.
    blank: list[Matched]


def grade(older: Fingerprint, newer: Fingerprint, weights: Weights, history: Sequence[Fingerprint] = ()) -> Grading:
    """A value that the browser has had within its `history` is the same, as when a laptop is docked again."""
    found = Grading([], [], [], [], [])
    for place, (attribute, before, after) in enumerate(
        zip(MATCHED, steady_values(older), steady_values(newer), strict=True)
    ):
        comparable = attribute.portable or older.dialect is newer.dialect
        missing = before is None or (is_gap(before, after) if comparable else after is None)
        if missing or not comparable or after is None:
            found.ungraded.append((attribute, "missing" if missing else "incomparable"))
            # Incomparable counts as hidden, or answering in the other dialect would dodge every hard question.
            if before is not None:
                found.hidden.append(attribute)
                # Moving on from FingerprintJS 2 is the site's doing, not the browser's.
                if missing or newer.dialect is Dialect.V2:
                    found.suspect.append(attribute)
            continue
        same = attribute.levels[0]
        if before == after == frozenset():
            found.blank.append(attribute)
            found.grades.append(Grade(attribute, same, -same.bits))
        elif same.holds(before, after) or (attribute.returns and any(one.values[place] == after for one in history)):
            found.grades.append(Grade(attribute, same, weights.rarity_of(attribute, after)))
        else:
            found.grades.append(Grade(attribute, next(one for one in attribute.levels[1:] if one.holds(before, after))))
    return found
