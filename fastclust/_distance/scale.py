"""Keeping distances and their squares within float64's range, at both ends.

Scaling by a power of two changes no rounding. Throughout, `power` is the highest power that a
distance or a difference will be raised to.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .._runtime.arrays import Floats, read_only, require_finite
from .._runtime.errors import Column, DataError, Row
from .._runtime.jit import compile_quickly, helper, kernel
from .._runtime.job import SLICE
from .._runtime.simd import (
    LANES,
    Vec,
    absolute,
    filled,
    highest,
    lane_numbers,
    load,
    lowest,
    maximum,
    minimum,
    total,
    where,
)

_SAFE = 2.0**100
_NEGLIGIBLE = 1e-250
# Exponents of two. A value at the floor is subnormal, but still has 46 of its 53 bits. One that is
# comfortable can also be weighted and divided by cluster sizes without becoming subnormal.
_CEILING, _COMFORTABLE, _FLOOR = 1023, -800, -1028


class Extent(NamedTuple):
    """Bounds on the differences within a table's columns."""

    least: float  # the least magnitude but 0; different values are over 2 ** -54 of it apart
    half_spread: float  # half the widest gap from row 0; no two values are over 4 times it apart

    def exponents(self) -> tuple[int, int]:
        """The powers of two that all differences but 0 lie between."""
        return math.frexp(self.least)[1] - 54, math.frexp(self.half_spread + 5e-324)[1] + 2


@helper
def _extend(least: Vec, widest: Vec, poison: Vec, value: Vec, first: Vec) -> tuple[Vec, Vec, Vec]:
    size, gap = absolute(value), absolute(0.5 * value - 0.5 * first)
    return minimum(least, where(size > 0.0, size, 1.0)), maximum(widest, gap), poison + 0.0 * gap


@kernel
def measure_extent(rows: Floats, first: int, end: int) -> tuple[float, float]:
    """The fields of an Extent. The second is infinite if a value is not finite."""
    compile_quickly()
    d = rows.shape[1]
    spread = poisons = filled(lane_numbers(), 0.0)
    smallest, least, widest, poison = spread + 1.0, 1.0, 0.0, 0.0
    for i in range(first, end):
        for k in range(0, d - d % LANES, LANES):
            smallest, spread, poisons = _extend(
                smallest, spread, poisons, load(rows[i], k), load(rows[0], k)
            )
        for k in range(d - d % LANES, d):
            least, widest, poison = _extend(least, widest, poison, rows[i, k], rows[0, k])
    least, widest = minimum(least, lowest(smallest)), maximum(widest, highest(spread))
    return least, widest if poison + total(poisons) == 0 else math.inf


def extent_of(rows: Floats, name: str = "X") -> Extent:
    """Check that observations are finite, and return how near and how far apart they can lie."""
    n, d = rows.shape
    step = SLICE // d + 1
    least, widest = measure_extent(rows, 0, min(step, n))
    for first in range(step, n, step):
        low, high = measure_extent(rows, first, min(first + step, n))
        least, widest = min(least, low), max(widest, high)
    if widest == math.inf:
        require_finite(rows, name)
    return Extent(least, widest)


def fit_range(bottom: int, top: int, n: int, power: int) -> tuple[int, float]:
    """The power of two to divide by, for distances from 2 ** bottom to 2 ** top among n items.

    Also returns the least distance that then stays accurate, or 0 if they all do.
    """
    # The linkage formulas multiply by the sizes of two clusters before they divide.
    needed = top - (_CEILING - 2 * n.bit_length()) // power
    if needed <= 0 and (power == 1 or power * bottom > _COMFORTABLE):
        return 0, 0.0
    exponent = max(needed, (bottom + top) // 2) if power > 1 else needed
    floor = _FLOOR // power + exponent
    return exponent, math.ldexp(1.0, floor) if bottom < floor else 0.0


@helper
def just_above(value: Any) -> Any:
    """More than rounding could make of this value."""
    return value * (1 + 1e-9) + 1e-300


def out_of_range(ends: str, *values: float) -> DataError:
    return DataError(
        f"The distances span more than float64 can compute with on any one scale: {ends}. Take "
        "logarithms, round tiny values to 0, or use a smaller value for huge ones.",
        *values,
    )


def close_pair(rows: Floats, tolerance: float, originals: Floats) -> tuple[int, int] | None:
    """Two rows that differ in `originals`, but that no column parts by a gap of `tolerance`."""
    items, group = np.arange(len(rows)), np.zeros(len(rows), np.int64)
    for column in rows.T:
        order = np.lexsort((column[items], group))
        items, group = items[order], group[order]
        with np.errstate(over="ignore"):
            apart = (np.diff(column[items]) >= tolerance) | (np.diff(group) != 0)
        starts = np.concatenate(([True], apart, [True]))
        accompanied = ~(starts[:-1] & starts[1:])
        items, group = items[accompanied], starts[:-1].cumsum()[accompanied]
        if not len(items):
            return None
    differ = (originals[items[1:]] != originals[items[:-1]]).any(axis=1) & (np.diff(group) == 0)
    return next((tuple(sorted(items[at : at + 2].tolist())) for at in np.flatnonzero(differ)), None)


@helper
def is_ordinary(least: float, half_spread: float) -> bool:
    """Whether a table of this extent is sure to need no scaling."""
    return least > 1e-40 and half_spread < 1e40


def without_constants(rows: Floats) -> Floats:
    """The same differences, with 0 in each constant column, which scaling up could overflow."""
    return np.where((rows != rows[0]).any(axis=0), rows, 0.0)


def rescale(rows: Floats, extent: Extent, power: int) -> tuple[Floats, int]:
    """Rows whose differences are those of `rows` divided by 2 ** exponent, and that exponent."""
    if is_ordinary(*extent):  # the rest costs 5% of a small job
        return rows, 0
    (n, d), (bottom, top) = rows.shape, extent.exponents()
    exponent, floor = fit_range(bottom, top + -(-d.bit_length() // min(power, 2)), n, power)
    if floor and (pair := close_pair(rows, floor, rows)):
        i, k = divmod(int(np.abs(0.5 * rows - 0.5 * rows[0]).argmax()), d)
        i = i if abs(rows[i, k]) > abs(rows[0, k]) else 0
        gap = np.abs(rows[pair[0]] - rows[pair[1]]).max()
        raise out_of_range(
            "row {} and row {} differ by only {:.3g}, and row {}, column {} holds {:.3g}",
            *(*map(Row, pair), gap, Row(i), Column(k), rows[i, k]),
        )
    if exponent:
        rows = np.ldexp(without_constants(rows), -exponent)
    return rows, exponent


def without_underflow(rows: Floats) -> Floats:
    """For results that are sums: beside ordinary values, those near underflow become 0.

    Probabilities that underflowed would otherwise span more than any one scale holds.
    """
    least, spread = extent_of(rows)
    if least >= _NEGLIGIBLE or not 1 / _SAFE < spread < _SAFE:
        return rows
    return read_only(np.where(np.abs(rows) < _NEGLIGIBLE, 0.0, rows))


def rescale_each(rows: Floats, axis: int, extent: Extent | None = None) -> Floats:
    """Bring each row (axis 1) or column (axis 0) of extreme magnitude near 1."""
    if extent and is_ordinary(*extent) and np.abs(rows[0]).max() < _SAFE:
        return rows
    largest = np.maximum(rows.max(axis, keepdims=True), -rows.min(axis, keepdims=True))
    if largest.min() > 1 / _SAFE and largest.max() < _SAFE:
        return rows
    return np.ldexp(rows, -np.frexp(largest)[1])


def exponent_for(magnitude: float) -> int:
    """The power of two that brings an extreme magnitude near 1; 0 for ordinary magnitudes."""
    return 0 if 1 / _SAFE < magnitude < _SAFE else math.frexp(magnitude)[1]


def typical_row(rows: Floats) -> Floats:
    """A point amid the rows that no outlier can move."""
    sample = np.sort(rows[:: max(len(rows) // 31, 1)], axis=0)
    return sample[len(sample) // 2]


def harmless_origin(rows: Floats, origin: Floats) -> Floats:
    """`origin`, but 0 in each column where subtracting it would wipe out far smaller values."""
    small = np.abs(origin) * 2.0**-20
    dwarfed = (rows < small) & (rows > -small) & (rows != 0)
    return np.where(dwarfed.any(axis=0), 0.0, origin) if dwarfed.any() else origin


def restore(values: Floats, exponent: int) -> None:
    """Undo the scaling of distances or heights, in place."""
    if not (exponent and values.size):
        return
    least = values.min(where=values > 0, initial=math.inf) if exponent < 0 else 1.0
    with np.errstate(over="ignore", under="ignore"):
        np.ldexp(values, exponent, out=values)
    if values.max() == math.inf:
        raise ValueError("The distances are too large for float64; scale the data down.")
    if exponent < 0 and math.ldexp(least, exponent) == 0:
        raise ValueError("Some distances are too small for float64; scale the data up.")
