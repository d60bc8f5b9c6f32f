"""Inputs that no browser sends, and the harmless damage that honest ones suffer."""

import numpy as np
from numpy.random import Generator

from ..learning.schema import MISSING, UNSEEN, Matrix, Schema


def uniform(schema: Schema, count: int, random: Generator) -> Matrix:
    return random.random((count, schema.width), np.float32)


class WellFormed:
    """Rows in which every attribute has a value that some browser has, each drawn by itself."""

    def __init__(self, codes: Matrix) -> None:
        self._codes = codes
        self._values = [np.unique(column) for column in codes.T]

    def evenly(self, count: int, random: Generator) -> Matrix:
        return np.stack([values[random.integers(len(values), size=count)] for values in self._values], axis=1)

    def as_common(self, count: int, random: Generator) -> Matrix:
        """Each value as often as real rows have it. Where one browser prevails, many of these are that browser."""
        return shuffled(self._codes, count, random)


def shuffled(codes: Matrix, count: int, random: Generator) -> Matrix:
    return np.take_along_axis(codes, random.integers(len(codes), size=(count, codes.shape[1])), axis=0)


def hidden(codes: Matrix, random: Generator) -> Matrix:
    """Half of the rows lose up to most of their attributes, so that what is missing is never evidence."""
    rates = random.uniform(0, 0.7, (len(codes), 1)) * (random.random((len(codes), 1)) < 0.5)
    return np.where(random.random(codes.shape) < rates, np.float32(MISSING), codes)


def drifted(schema: Schema, codes: Matrix, random: Generator) -> Matrix:
    """As after an update, or with an extension: now and then a value is new, or another browser's."""
    chance = random.random(codes.shape)
    new = random.random(codes.shape, np.float32) if schema.image else np.float32(UNSEEN)
    return np.where(chance < 0.04, new, np.where(chance < 0.08, shuffled(codes, len(codes), random), codes))
