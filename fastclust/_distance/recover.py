"""The points behind stored distances, if those are Euclidean and of few dimensions.

With item 0 at the origin, the products of the points follow from the squared distances (Young and
Householder 1938). A pivoted Cholesky factorisation of those reads one row for each dimension. Every
pair is then checked, so nothing is taken on trust.
"""

import math

import numpy as np

from .._runtime.arrays import Floats, Ints
from .._runtime.errors import Fallback
from .._runtime.jit import helper, kernel
from .._runtime.job import Job, Span, spans
from .._runtime.simd import (
    LANES,
    Vec,
    absolute,
    filled,
    highest,
    lane_numbers,
    load,
    maximum,
    where,
    window,
)
from .metrics.differences import Euclidean
from .points import Points
from .source import Source

_MOST_DIMENSIONS = 32  # from about twice as many, a matrix is as quick
_NULL = 2.0**-44  # of the greatest square: what rounding leaves of a dimension that is not there
# How far off a distance may be, beside itself and beside the greatest. Both are a tenth or less of
# what a height may be off.
_OF_ITSELF, _OF_GREATEST = 1e-10, 2.0**-44
_NOT_POINTS = "the distances are not those of points in few dimensions"


def _factorise(source: Source) -> Floats:
    def squares(item: int) -> Floats:
        return source.whole_rows((item, item + 1))[0] ** 2

    lengths, axes = squares(0), np.empty((_MOST_DIMENSIONS, source.n))
    left, null = lengths.copy(), _NULL * lengths.max()
    count = 0
    while count < _MOST_DIMENSIONS and left[pivot := int(left.argmax())] > null >= -left.min():
        products = (lengths + lengths[pivot] - squares(pivot)) / 2
        for axis in axes[:count]:  # unlike BLAS, this keeps equal items exactly equal
            products -= axis * axis[pivot]
        axes[count] = products / math.sqrt(left[pivot])
        left -= axes[count] ** 2
        count += 1
    if count == 0 or np.abs(left).max() > null:
        raise Fallback(_NOT_POINTS)
    return axes[:count].T


@helper
def _error(given: Vec, found: Vec) -> Vec:
    error = absolute(given - found)
    return where(error <= _OF_ITSELF * given, error, math.inf)


@kernel
def _worst_error(
    given: Floats, given_at: Ints, found: Floats, found_at: Ints, top: int, columns: Span
) -> float:
    """Between two blocks of the same pairs."""
    worst = 0.0
    for r in range(len(given_at)):
        first = min(max(columns[0], top + r + 1), columns[1])
        x = window(given, given_at[r] + first, columns[1] - first)
        y, whole = window(found, found_at[r] + first, len(x)), len(x) - len(x) % LANES
        errors = filled(lane_numbers(), 0.0)
        for j in range(0, whole, LANES):
            errors = maximum(errors, _error(load(x, j), load(y, j)))
        worst = max(worst, highest(errors))
        for j in range(whole, len(x)):
            worst = max(worst, _error(np.float64(x[j]), y[j]))
    return worst


def recover_points(source: Source, job: Job) -> tuple[Points, float]:
    """The points, and the most by which a distance of theirs is off. Or else raises `Fallback`."""
    points = Points(Euclidean, _factorise(source), exponent=source.exponent)
    quick, allowed = points.fused(), _OF_GREATEST * np.abs(points.rows).max()

    def check(rows: Span) -> float:
        worst, items = 0.0, np.arange(*rows)
        for _, columns in quick.blocks(rows, (rows[0] // LANES * LANES, source.n)):
            blocks = *source.block(items, columns), *quick.block(items, columns)
            worst = max(worst, _worst_error(*blocks, rows[0], columns))
        return worst if worst <= allowed else math.inf

    # The first rows come by themselves, so that most failures cost next to nothing.
    first, *others = spans(source.n, 16)
    if (error := check(first)) < math.inf:
        error = max([error, *job.map("checking", check, others)])
    if error == math.inf:
        raise Fallback("rounding blurs the points behind the distances")
    return points, error
