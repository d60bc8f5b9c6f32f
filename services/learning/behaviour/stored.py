"""Arrays as bytes. Nothing in them is ever executed."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import safetensors.numpy

from .terms import Arrays


def to_bytes(arrays: Arrays) -> bytes:
    return safetensors.numpy.save({name: np.array(array, order="C") for name, array in arrays.items()})


def from_bytes(data: bytes) -> Arrays:
    return safetensors.numpy.load(data) if data else {}


def joined(parts: Mapping[str, Arrays]) -> Arrays:
    return {f"{part}/{name}": array for part, arrays in parts.items() for name, array in arrays.items()}


def parted(arrays: Arrays) -> dict[str, Arrays]:
    parts = defaultdict[str, dict[str, np.ndarray]](dict)
    for key, array in arrays.items():
        part, _, name = key.partition("/")
        parts[part][name] = array
    return dict(parts)
