"""Takes from a fingerprint what it claims, its signs, and the row that a network is given."""

from collections.abc import Sequence

from .attributes import ATTRIBUTES, CLAIMED_ENGINE, CLAIMED_FAMILY, SIGNS_SHOWN
from .captures import Fingerprint
from .claims import Claim
from .manifest import ModelError
from .schema import Row

_FAMILY, _ENGINE, _SIGNS = map(ATTRIBUTES.index, (CLAIMED_FAMILY, CLAIMED_ENGINE, SIGNS_SHOWN))


def claim_of(fingerprint: Fingerprint) -> Claim:
    return Claim(str(fingerprint.values[_FAMILY] or ""), str(fingerprint.values[_ENGINE] or ""))


def signs_of(fingerprint: Fingerprint) -> frozenset[str]:
    return signs if isinstance(signs := fingerprint.values[_SIGNS], frozenset) else frozenset()


def column_names(image: bool, with_claims: bool) -> list[str]:
    return [row.name for row in ATTRIBUTES if (row.pixel if image else row.token) and (with_claims or not row.claimed)]


class Features:
    def __init__(self, names: Sequence[str], image: bool) -> None:
        forms = ((place, row.name, row.pixel if image else row.token) for place, row in enumerate(ATTRIBUTES))
        known = {name: (place, form) for place, name, form in forms if form}
        if unknown := [name for name in names if name not in known]:
            raise ModelError(f'it needs the attribute "{unknown[0]}", which this release does not read')
        self._forms = [known[name] for name in names]

    def row(self, fingerprint: Fingerprint) -> Row:
        values = fingerprint.values
        return [None if (value := values[place]) is None else form(value) for place, form in self._forms]
