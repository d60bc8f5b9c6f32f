"""Compares two fingerprints by Fellegi-Sunter: grade each attribute, weigh the grades, judge the weights."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from .attribute import Cause, Group, Matched
from .attributes import MATCHED
from .captures import Dialect, Fingerprint, is_gap
from .levels import Level

# Names the table and the constants below in audit records. Raise it when either changes.
MODEL_VERSION = "fellegi-sunter-2"

# Low enough that a browser which shows no canvas and no GPU survives any three everyday changes.
MATCH_BITS = 4.0
# More than any one attribute but the engine or the system can weigh, so it takes two rare changes at once.
CONTRADICTION_BITS = -9.0
# Below this the evidence favours two browsers.
PLAUSIBLE_BITS = 0.0
# While a distinctive attribute is unchanged: low enough for a new graphics card among every everyday change.
ANCHORED_PLAUSIBLE_BITS = -3.0
# The published change rates are for a week. Over the months between step-ups such events are to be expected.
EVERYDAY_BITS = -1.0
# Within a group, each attribute counts for this much of the one before.
DISCOUNT = 0.5
FEWEST_ATTRIBUTES = 8


class Likeness(Enum):
    # Enough to recognise the browser without its key.
    MATCH = auto()
    # Not a match, yet a change that one browser could make.
    PLAUSIBLE = auto()
    # Plainly another browser.
    CONTRADICTION = auto()
    # Too little was shown, or too little is as it was, to tell.
    WITHHELD = auto()


@dataclass(frozen=True, slots=True)
class Evidence:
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


@dataclass(frozen=True, slots=True)
class _Finding:
    attribute: Matched
    level: Level
    bits: float


def compare(older: Fingerprint, newer: Fingerprint) -> Comparison:
    """Pure. Not symmetric: only `newer` can withhold what the other showed."""
    graded: list[tuple[Matched, Level]] = []
    hidden: list[Matched] = []
    suspect: list[Matched] = []
    unweighed: list[Evidence] = []
    for attribute, before, after in zip(MATCHED, older.values, newer.values, strict=False):
        comparable = attribute.portable or older.dialect is newer.dialect
        missing = before is None or (is_gap(before, after) if comparable else after is None)
        if comparable and not missing:
            graded.append((attribute, next(level for level in attribute.levels if level.holds(before, after))))
            continue
        unweighed.append(Evidence(attribute.name, "missing" if missing else "incomparable", 0.0))
        # Incomparable counts as hidden, or answering in the other dialect would dodge every hard question.
        if before is not None:
            hidden.append(attribute)
            # Moving on from FingerprintJS 2 is the site's doing, not the browser's.
            if missing or newer.dialect is Dialect.V2:
                suspect.append(attribute)

    findings = _weigh(graded)
    # Whatever is hidden may differ, so a browser gains nothing by hiding it.
    at_worst = _weigh([*graded, *((row, row.levels[-1]) for row in suspect)]) if suspect else findings
    likeness, summary = _judge(findings, at_worst, hidden)
    weighed = [Evidence(finding.attribute.name, finding.level.name, finding.bits) for finding in findings]
    return Comparison(likeness, _score(findings), (*weighed, *unweighed), summary)


def _weigh(graded: Iterable[tuple[Matched, Level]]) -> list[_Finding]:
    """Gives each grade its bits, heaviest first, so that what moves together does not count many times."""
    findings = []
    events: dict[Cause, list[tuple[Matched, Level]]] = defaultdict(list)
    shares: dict[tuple[Group, bool], float] = {}
    for attribute, level in sorted(graded, key=lambda grade: -abs(grade[1].bits)):
        if level.bits < 0 and attribute.cause.everyday:
            events[attribute.cause].append((attribute, level))
            continue
        pool = attribute.group, level.bits < 0
        share = shares.get(pool, 1.0)
        shares[pool] = share * DISCOUNT
        findings.append(_Finding(attribute, level, level.bits * share))
    for changed in events.values():
        scale = min(1.0, EVERYDAY_BITS / sum(level.bits for _, level in changed))
        findings += [_Finding(attribute, level, level.bits * scale) for attribute, level in changed]
    return sorted(findings, key=lambda finding: -abs(finding.bits))


def _judge(
    findings: Sequence[_Finding], at_worst: Sequence[_Finding], hidden: Sequence[Matched]
) -> tuple[Likeness, str]:
    agreeing = [finding.attribute for finding in findings if finding.bits > 0]
    differing = [finding for finding in findings if finding.level.name == "different"]
    unusual = [finding for finding in differing if not finding.attribute.cause.everyday]
    changes = _list(finding.attribute for finding in unusual or differing)

    if _contradicts(findings):
        return Likeness.CONTRADICTION, f"This is another browser: it differs in {changes}."

    shown = [finding.attribute for finding in findings]
    doubtful = _contradicts(at_worst) or _is_outweighed(at_worst)
    if hidden and (doubtful or sum(map(_worth, hidden)) > sum(map(_worth, shown))):
        names = _list(sorted(hidden, key=_worth, reverse=True))
        return Likeness.WITHHELD, f"This browser cannot be recognised: it no longer shows its {names}."
    if len(shown) < FEWEST_ATTRIBUTES or not any(attribute.distinctive for attribute in shown):
        return Likeness.WITHHELD, "This browser cannot be recognised: there is too little to compare."
    # No verdict, since one refit among enough everyday changes scores as low.
    if doubtful:
        return Likeness.WITHHELD, f"This browser cannot be recognised: too much has changed, such as its {changes}."

    if _score(findings) >= MATCH_BITS and not unusual and any(attribute.distinctive for attribute in agreeing):
        despite = f", despite a change in {changes}" if changes else ""
        return Likeness.MATCH, f"This looks like the same browser, going by its {_list(agreeing)}{despite}."
    doubt = f"it differs in {changes}" if changes else "what it shows is common to many"
    return Likeness.PLAUSIBLE, f"This may be the same browser, but {doubt}."


def _contradicts(findings: Sequence[_Finding]) -> bool:
    """Agreement can be forged, so none of it is set against a contradiction."""
    unusual = [each for each in findings if each.level.name == "different" and not each.attribute.cause.everyday]
    return any(each.attribute.cause is Cause.NOTHING for each in unusual) or _score(unusual) <= CONTRADICTION_BITS


def _is_outweighed(findings: Sequence[_Finding]) -> bool:
    anchored = any(finding.attribute.distinctive and finding.level.name == "same" for finding in findings)
    return _score(findings) < (ANCHORED_PLAUSIBLE_BITS if anchored else PLAUSIBLE_BITS)


def _score(findings: Iterable[_Finding]) -> float:
    return sum((finding.bits for finding in findings), 0.0)


def _worth(attribute: Matched) -> float:
    return attribute.levels[0].bits


def _list(attributes: Iterable[Matched]) -> str:
    names = [attribute.name for attribute in attributes][:3]
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)
