"""Labels and the order between them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache


class LabelError(ValueError):
    """The text is not a label of this policy. The message completes a sentence that quotes the text."""


@dataclass(frozen=True, slots=True)
class Label:
    level: int
    compartments: int  # one bit each
    text: str = field(compare=False)

    def dominates(self, other: "Label") -> bool:
        return self.level >= other.level and not other.compartments & ~self.compartments


class Lattice:
    """The labels that one policy's levels and compartments can spell."""

    def __init__(self, levels: Sequence[str], compartments: Sequence[str]) -> None:
        self.levels = {name: rank for rank, name in enumerate(levels)}
        self._level_names = list(levels)
        self._bits = {name: 1 << place for place, name in enumerate(compartments)}
        self.find = lru_cache(maxsize=4096)(self._find)

    def parse(self, text: str) -> Label:
        level, colon, listed = (part.strip() for part in text.partition(":"))
        if level not in self.levels:
            raise LabelError(f"the levels are {', '.join(self.levels)}")
        names = sorted({name.strip() for name in listed.split(",")}) if colon else []
        if any(name not in self._bits for name in names):
            known = ", ".join(self._bits)
            raise LabelError(f"the compartments are {known}" if known else "the policy has no compartments")
        spelling = level + colon + ",".join(names)
        return Label(self.levels[level], sum(self._bits[name] for name in names), spelling)

    def compartments_of(self, bits: int) -> list[str]:
        return sorted(name for name, bit in self._bits.items() if bit & bits)

    def label(self, level: int, compartments: int) -> Label:
        names = ",".join(self.compartments_of(compartments))
        return Label(level, compartments, self._level_names[level] + (names and f":{names}"))

    def _find(self, text: str) -> Label | None:
        try:
            return self.parse(text)
        except LabelError:
            return None
