"""Keeping squares within range. Scaling by a power of two changes no rounding."""

import math

import numpy as np

from .._runtime.arrays import Floats, require_finite
from .._runtime.jit import compile_quickly, kernel
from .._runtime.job import SLICE
from .._runtime.simd import absolute, maximum

_SAFE = 2.0**100


def exponent_for(magnitude: float) -> int:
    """The power of two to divide by; 0 for ordinary magnitudes."""
    return 0 if 1 / _SAFE < magnitude < _SAFE else math.frexp(magnitude)[1]


@kernel
def _half_spread(rows: Floats, first: int, end: int) -> float:
    """Half the widest gap from row 0 in any column; infinite if a value is not finite."""
    compile_quickly()
    widest = poison = 0.0
    for i in range(first, end):
        in_row = total = 0.0
        for k in range(rows.shape[1]):
            gap = absolute(0.5 * rows[i, k] - 0.5 * rows[0, k])
            in_row, total = maximum(in_row, gap), total + 0.0 * gap
        widest, poison = maximum(widest, in_row), poison + total
    return widest if poison == 0 else math.inf


def half_spread(rows: Floats, name: str = "X") -> float:
    """Check that observations are finite, and return how far apart they lie."""
    n, d = rows.shape
    step = SLICE // d + 1
    widest = _half_spread(rows, 0, min(step, n))
    for first in range(step, n, step):
        widest = max(widest, _half_spread(rows, first, min(first + step, n)))
    if widest == math.inf:
        require_finite(rows, name)
    return widest


def rescale(rows: Floats, spread: float) -> tuple[Floats, int]:
    """Rows whose differences are those of `rows` divided by 2 ** exponent, and that exponent."""
    exponent = exponent_for(spread)
    if exponent:
        varies = (rows != rows[0]).any(axis=0)  # a constant column could overflow
        rows = np.ldexp(np.where(varies, rows, 0.0), -exponent)
    return rows, exponent


def rescale_each(rows: Floats, axis: int) -> Floats:
    """Bring each row (axis 1) or column (axis 0) of extreme magnitude near 1."""
    largest = np.maximum(rows.max(axis, keepdims=True), -rows.min(axis, keepdims=True))
    if largest.min() > 1 / _SAFE and largest.max() < _SAFE:
        return rows
    return np.ldexp(rows, -np.frexp(largest)[1])


def typical_row(rows: Floats) -> Floats:
    """A point amid the rows that no outlier can move. Subtracting it keeps differences precise."""
    sample = np.sort(rows[:: max(len(rows) // 31, 1)], axis=0)
    return sample[len(sample) // 2]


def restore(values: Floats, exponent: int) -> None:
    """Undo the scaling of distances or heights, in place."""
    if exponent:
        with np.errstate(over="ignore"):
            np.ldexp(values, exponent, out=values)
        if values.size and values.max() == math.inf:
            raise ValueError("The distances are too large for float64; scale the data down.")
