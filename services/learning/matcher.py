"""Compares two fingerprints: grade each attribute, weigh the grades, judge the weights.

Whether a proved key keeps its trust is judged by the table's published figures alone, so that no training can loosen
it. Trained weights and rarity decide only whether a plausible fingerprint is also a match.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from .attribute import Cause, Matched
from .captures import Fingerprint
from .grading import Grading, grade
from .scoring import Grade, Term, Weights, terms

# More than any one attribute but the engine or the system can weigh, so it takes two rare changes at once.
CONTRADICTION_BITS = -9.0
# Below this the evidence favours two browsers.
PLAUSIBLE_BITS = 0.0
# While a distinctive attribute is unchanged: low enough for a new graphics card among every everyday change.
ANCHORED_PLAUSIBLE_BITS = -3.0
# Of those that can weigh anything.
FEWEST_ATTRIBUTES = 7
PUBLISHED = Weights()


class Likeness(Enum):
    # Enough to recognise the browser without its key.
    MATCH = auto()
    # Not a match, yet a change that one browser could make.
    PLAUSIBLE = auto()
    # Plainly another browser.
    CONTRADICTION = auto()
    # Too little was shown, or too little is as it was, to tell.
    WITHHELD = auto()


class Evidence(NamedTuple):
    attribute: str
    level: str
    bits: float


@dataclass(frozen=True, slots=True)
class Comparison:
    likeness: Likeness
    score: float
    # One for each attribute, heaviest first. Their bits add up to the score.
    evidence: tuple[Evidence, ...]
    # For end users. It holds no value from either fingerprint.
    summary: str


def compare(
    older: Fingerprint,
    newer: Fingerprint,
    weights: Weights = PUBLISHED,
    gap_days: float = 0,
    history: Sequence[Fingerprint] = (),
) -> Comparison:
    """Pure. Not symmetric: only `newer` can withhold what the other showed, or have gone back a version."""
    grading = grade(older, newer, weights, history)
    weighed = sorted(((weights.weigh(one), one) for one in terms(grading.grades, gap_days)), key=lambda x: -abs(x[0]))
    score = sum((bits for bits, _ in weighed), 0.0)
    likeness, summary = _judge([term for _, term in weighed], grading, gap_days, score >= weights.match_bits)
    evidence = [Evidence(term.grade.attribute.name, term.grade.level.name, bits) for bits, term in weighed]
    evidence += [Evidence(attribute.name, why, 0.0) for attribute, why in grading.ungraded]
    return Comparison(likeness, score, tuple(evidence), summary)


def _judge(found: Sequence[Term], grading: Grading, gap_days: float, scores_enough: bool) -> tuple[Likeness, str]:
    agreeing = [
        one.grade.attribute for one in found if one.grade.level.bits > 0 and one.grade.attribute not in grading.blank
    ]
    differing = [one.grade.attribute for one in found if one.grade.level.differs]
    unusual = [attribute for attribute in differing if not attribute.cause.everyday]
    changes = _list(unusual or differing)
    if unusual and _contradicts(found):
        return Likeness.CONTRADICTION, f"This is another browser: it differs in {changes}."

    # Whatever is hidden may differ, so a browser gains nothing by hiding it.
    hidden, supposed = grading.hidden, [Grade(row, row.levels[-1]) for row in grading.suspect]
    at_worst = terms([*grading.grades, *supposed], gap_days) if supposed else found
    shown = [one.attribute for one in grading.grades]
    doubtful = _contradicts(at_worst) or _is_outweighed(at_worst)
    if hidden and (doubtful or sum(map(_worth, hidden)) > sum(map(_worth, shown))):
        names = _list(sorted(hidden, key=_worth, reverse=True))
        return Likeness.WITHHELD, f"This browser cannot be recognised: it no longer shows its {names}."
    if sum(_worth(one) > 0 for one in shown) < FEWEST_ATTRIBUTES or not any(one.distinctive for one in shown):
        return Likeness.WITHHELD, "This browser cannot be recognised: there is too little to compare."
    # No verdict, since one refit among enough everyday changes scores as low.
    if doubtful:
        return Likeness.WITHHELD, f"This browser cannot be recognised: too much has changed, such as its {changes}."

    if scores_enough and not unusual and any(attribute.distinctive for attribute in agreeing):
        despite = f", despite a change in {changes}" if changes else ""
        return Likeness.MATCH, f"This looks like the same browser, going by its {_list(agreeing)}{despite}."
    doubt = f"it differs in {changes}" if changes else "what it shows is common to many"
    return Likeness.PLAUSIBLE, f"This may be the same browser, but {doubt}."


def _contradicts(found: Sequence[Term]) -> bool:
    """Agreement can be forged, so none of it is set against a contradiction."""
    unusual = [one for one in found if one.grade.level.differs and not one.grade.attribute.cause.everyday]
    return (
        any(one.grade.attribute.cause is Cause.NOTHING for one in unusual) or _published(unusual) <= CONTRADICTION_BITS
    )


def _is_outweighed(found: Sequence[Term]) -> bool:
    anchored = any(one.grade.attribute.distinctive and one.grade.level.name == "same" for one in found)
    return _published(found) < (ANCHORED_PLAUSIBLE_BITS if anchored else PLAUSIBLE_BITS)


def _published(found: Iterable[Term]) -> float:
    return sum((share * grade.published_bits for grade, share in found), 0.0)


def _worth(attribute: Matched) -> float:
    return attribute.levels[0].bits


def _list(attributes: Iterable[Matched]) -> str:
    names = [attribute.name for attribute in attributes][:3]
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)
