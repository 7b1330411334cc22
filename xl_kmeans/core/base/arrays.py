"""Names for the array types, and the array helpers that every layer may need."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]
Objects = NDArray[np.object_]

CACHE_LINE = 64  # bytes


def aligned(size: int, kind: type[np.floating[Any]] = np.float64) -> NDArray[Any]:
    """An empty array that starts on a cache line, where the processor reads and writes it far sooner."""
    spare = np.empty(size + CACHE_LINE, dtype=kind)
    start = -spare.__array_interface__["data"][0] % CACHE_LINE // spare.itemsize
    return spare[start : start + size]


def by_value(values: NDArray[np.integer[Any]]) -> Iterator[tuple[int, Ints]]:
    """Each value, from the lowest, with the indexes at which it stands."""
    order = np.argsort(values, kind="stable")
    for chosen in np.split(order, np.flatnonzero(np.diff(values[order])) + 1) if len(order) else ():
        yield values.item(chosen[0]), chosen
