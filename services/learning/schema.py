"""A model's feature schema, which turns rows of attributes into a network's inputs.

A row becomes one code a column, and 0 stands for a missing value. The paper's networks take the codes themselves:
grey levels in 255ths. The compact network takes each as a position in a one-hot block.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Self

import numpy as np
from numpy.typing import NDArray

Cell = str | float | None
Row = Sequence[Cell]
Matrix = NDArray[np.float32]

MISSING, UNSEEN = 0, 1
_SIDE = 28
# As many words as there are grey levels to tell apart; a one-hot block is kept smaller.
_MOST_WORDS = {True: 254, False: 30}
_LARGEST = 1e12


@dataclass(frozen=True)
class Column:
    name: str
    # Commonest first. Empty for a column of numbers.
    words: tuple[str, ...]
    low: float
    high: float


@dataclass(frozen=True)
class Schema:
    image: bool
    columns: tuple[Column, ...]

    @classmethod
    def fit(cls, names: Sequence[str], rows: Sequence[Row], image: bool) -> Self:
        columns = []
        for name, cells in zip(names, zip(*rows, strict=True), strict=True):
            counts = Counter(cell for cell in cells if isinstance(cell, str))
            words = tuple(word for word, _ in counts.most_common(_MOST_WORDS[image]))
            numbers = [MISSING, UNSEEN + len(words)] if words else [_number(cell) for cell in cells]
            columns.append(Column(name, words, float(min(numbers)), float(max(numbers))))
        return cls(image, tuple(columns))

    @cached_property
    def sizes(self) -> list[int]:
        """Of each column's block of inputs."""
        return [1 if self.image else UNSEEN + 1 + len(column.words) for column in self.columns]

    @cached_property
    def width(self) -> int:
        return sum(self.sizes)

    def codes(self, rows: Sequence[Row]) -> Matrix:
        listed = [
            [
                index.get(cell, UNSEEN) if index else _number(cell)
                for index, cell in zip(self._indexes, row, strict=True)
            ]
            for row in rows
        ]
        codes = np.array(listed, np.float64).reshape(len(rows), len(self.columns))
        if self.image:
            low, span = self._ranges
            codes = np.rint(np.clip((codes - low) / span, 0, 1) * 255) / 255
        return codes.astype(np.float32)

    def inputs(self, codes: Matrix) -> Matrix:
        """`width` values from 0 to 1 for each row."""
        if self.image:
            return codes
        inputs = np.zeros((len(codes), self.width), np.float32)
        inputs[np.arange(len(codes))[:, None], codes.astype(np.intp) + self._starts] = 1
        return inputs

    def nearest_codes(self, inputs: Matrix) -> Matrix:
        if self.image:
            return np.asarray(np.rint(inputs * 255) / 255, np.float32)
        blocks = np.split(inputs, self._starts[1:], axis=1)
        return np.stack([block.argmax(axis=1) for block in blocks], axis=1).astype(np.float32)

    @cached_property
    def _indexes(self) -> list[dict[Cell, int]]:
        return [
            {None: MISSING, **{word: code for code, word in enumerate(column.words, UNSEEN + 1)}}
            if column.words or not self.image
            else {}
            for column in self.columns
        ]

    @cached_property
    def _starts(self) -> NDArray[np.intp]:
        return np.array([0, *accumulate(self.sizes[:-1])], np.intp)

    @cached_property
    def _ranges(self) -> NDArray[np.float64]:
        return np.array([(column.low, column.high - column.low or 1) for column in self.columns]).T


def image_layout(pixels: int) -> tuple[int, tuple[int, int]]:
    """The side of the square that the pixels fill, and the zeros before and after it.

    The paper does not say where they go. Its dilated layer would never see an image's first row.
    """
    side = math.ceil(math.sqrt(pixels))
    before = (_SIDE - side) // 2
    return side, (before, _SIDE - side - before)


def _number(cell: Cell) -> float:
    """Bounded, since a browser can send any number, and a product of two may be infinite."""
    return max(-_LARGEST, min(_LARGEST, cell)) if isinstance(cell, float | int) else MISSING
