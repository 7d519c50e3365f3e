"""Gower's (1971) distance: the mean, over the columns that count, of each one's own difference.

A column's difference is its gap over its range, and at most 1. Categories are whole numbers with a
range of 1, so that any two differ by 1. An `asymmetric` column does not count where both are 0.
"""

from typing import Any

import numpy as np

from ..._runtime.arrays import Floats, read_only
from ..._runtime.simd import Vec, absolute, filled, minimum, multiply_add, where
from ..points import Points
from ..scale import Extent
from ..tile import Tile, operands
from ..views import PointsView
from .incomplete import judge_gaps
from .record import Metric, Values, both_present, formula, per_column, total_weight

_WEIGHT, _SCALE, _OMITS = range(3)
_NOTHING, _GAPS, _ZEROS = range(3)


@formula()
def Gower(points: PointsView, tile: Tile) -> Vec:
    """The weights have a row for each column."""
    columns: Any = points.weights
    total = counted = filled(operands(points.rows, tile, 0)[0], 0.0)
    for k in range(points.features):
        x, y = operands(points.rows, tile, k)
        apart = minimum(1.0, absolute(x - y) * columns[k, _SCALE])
        if columns[k, _OMITS] != _NOTHING:
            apart = where(both_present(x, y), apart, 0.0)
        total = multiply_add(apart, columns[k, _WEIGHT], total)
    always = 0.0
    for k in range(points.features):  # apart, or the two sums would not fit the registers
        x, y = operands(points.rows, tile, k)
        if columns[k, _OMITS] == _NOTHING:
            always += columns[k, _WEIGHT]
        else:
            least = 0.0 if columns[k, _OMITS] == _ZEROS else -1.0
            counts = absolute(x) + absolute(y) > least
            counted = counted + where(counts, filled(x, columns[k, _WEIGHT]), 0.0)
    return total / (counted + always)


def half_ranges(rows: Floats) -> Floats:
    """Halved, so that they cannot overflow. A column with no values has 0."""
    with np.errstate(invalid="ignore"):  # an infinity is refused later
        return np.nan_to_num(0.5 * np.fmax.reduce(rows) - 0.5 * np.fmin.reduce(rows), posinf=0)


def _with_gaps(rows: Floats, w: Any = None, ranges: Any = None, asymmetric: Any = None) -> Points:
    d, holes = rows.shape[1], np.isnan(rows)
    total_weight(w, rows)
    halves = half_ranges(rows) if ranges is None else per_column(ranges, "Ranges", rows) / 2
    zeros = np.zeros(d, bool) if asymmetric is None else per_column(asymmetric, "Flags", rows) > 0
    # Powers of two move each range near 1, which changes no gap's rounding.
    fractions, shifts = np.frexp(np.where(halves > 0, halves, 0.5))
    omits = np.where(zeros, _ZEROS, np.where(holes.any(axis=0), _GAPS, _NOTHING))
    weights = np.ones(d) if w is None else w
    columns = read_only(np.column_stack((weights, 0.5 / fractions, omits)))
    with np.errstate(over="ignore"):
        scaled = np.clip(np.ldexp(rows, -shifts), -1e300, 1e300)
    useful = np.count_nonzero(~holes & ~(zeros & (rows == 0)), axis=1)
    certain = ((omits == _NOTHING) & (weights > 0)).any()
    gaps = judge_gaps(holes, useful, w)
    points = Points(Gower, scaled, columns, gaps=gaps._replace(harmless=gaps.harmless or certain))
    if zeros.any():
        points.advice = (
            " A boolean column does not count where both rows are false. To count that as a match, "
            "make the column a category, or pass gower's `asymmetric`."
        )
    return points


def _gower(
    rows: Floats,
    extent: Extent,
    power: int,
    w: Any = None,
    ranges: Any = None,
    asymmetric: Any = None,
) -> Points:
    return _with_gaps(rows, w, ranges, asymmetric)


METRICS = (
    Metric(
        "gower",
        "Gower",
        _gower,
        Values.MIXED,
        unit_free=True,
        estimate=lambda rows: {"ranges": 2 * half_ranges(rows)},
        with_gaps=_with_gaps,
    ),
)
