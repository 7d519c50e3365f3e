"""Gathering rows of a table."""

import numpy as np

from .arrays import Floats, Ints, read_only
from .jit import kernel
from .simd import prefetch


@kernel
def _gather(rows: Floats, order: Ints, out: Floats) -> None:
    for at in range(len(order)):
        prefetch(rows, order[min(at + 16, len(order) - 1)] * rows.shape[1])
        for k in range(rows.shape[1]):
            out[at, k] = rows[np.uint64(order[at]), k]


def take_rows(rows: Floats, order: Ints) -> Floats:
    """rows[order]. NumPy is several times slower on many short rows."""
    if len(order) < 100_000:
        return rows.take(order, axis=0)
    out = np.empty((len(order), rows.shape[1]))
    _gather(read_only(rows), order, out)
    return out
