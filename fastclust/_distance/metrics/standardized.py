"""Euclidean distance in units of the columns' own variation."""

from typing import Any

import numpy as np

from ..._runtime.arrays import Floats, as_floats, read_only
from ..._runtime.errors import Column, DataError
from ..._runtime.jit import helper
from ..._runtime.simd import Vec, filled, multiply_add, sqrt
from ..points import Points
from ..scale import Extent, close_pair, extent_of, rescale, rescale_each, typical_row
from ..tile import Tile, operands
from ..views import PointsView
from ..whitening import inverse_covariance, square_root, transform, whitening
from .differences import euclidean, shift_columns
from .record import Metric, fold_alternately, formula, per_column


@helper
def _squared_over(value: Vec, x: Vec, y: Vec, variance: float, p: float) -> Vec:
    gap = x - y
    return value + gap * gap / variance


@formula()
def StandardizedEuclidean(points: PointsView, tile: Tile) -> Vec:
    return sqrt(fold_alternately(_squared_over, points, tile))


@formula()
def Mahalanobis(points: PointsView, tile: Tile) -> Vec:
    """Whitens each difference, so that close rows keep their digits. The weights are the axes."""
    d = points.features
    axes: Any = points.weights
    squares = zero = filled(operands(points.rows, tile, 0)[0], 0.0)
    for first in range(0, len(axes), d):
        along = zero
        for k in range(d):
            x, y = operands(points.rows, tile, k)
            along = multiply_add(x - y, axes[first + k], along)
        squares = multiply_add(along, along, squares)
    return sqrt(squares)


def _seuclidean(rows: Floats, extent: Extent, power: int, V: Any = None) -> Points:
    if V is None:
        for column in np.flatnonzero((rows == rows[0]).all(axis=0)):
            raise DataError("Column {} is constant, so seuclidean cannot scale it.", Column(column))
        rows = rescale_each(rows, 0, extent)
        V = rows.var(axis=0, ddof=1)
    variances = per_column(V, "Variances", rows)
    if not variances.all():
        raise DataError("The variance V of column {} is zero.", Column(variances.argmin()))
    shifts = np.frexp(variances)[1] // 2
    rows, exponent = rescale(*shift_columns(rows, -shifts), 2)
    variances = read_only(np.ldexp(variances, -2 * shifts))
    return Points(StandardizedEuclidean, rows, variances, exponent=exponent)


def _mahalanobis(rows: Floats, extent: Extent, power: int, VI: Any = None) -> Points:
    n, d = rows.shape
    if VI is None and n <= d:
        raise ValueError(
            f"The number of observations ({n}) is too small; the covariance matrix is singular. "
            f"For observations with {d} dimensions, at least {d + 1} observations are required."
        )
    rows, matrix = whitening(rows) if VI is None else (rows, square_root(as_floats(VI, "VI"), d))
    white = transform(rows - typical_row(rows), matrix) if matrix.size else np.zeros((n, 1))
    # Whitened rows are rounded, so rows much closer than this would keep under nine digits.
    if not close_pair(white, 2.0**-22 * np.abs(white).max(), rows):
        return euclidean(read_only(white), extent_of(read_only(white)), power)
    shifts = np.frexp(np.abs(matrix).sum(axis=1))[1] + d.bit_length()
    rows, exponent = rescale(*shift_columns(rows, shifts), 2)
    axes = read_only(np.ldexp(matrix.T, -shifts).flatten())
    return Points(Mahalanobis, rows, axes, exponent=exponent)


METRICS = (
    Metric(
        "seuclidean",
        "standardised Euclidean",
        _seuclidean,
        aliases="s se",
        extraarg="V",
        unit_free=True,
        estimate=lambda rows: {"V": np.nanvar(rows, axis=0, ddof=1)},
    ),
    Metric(
        "mahalanobis",
        "Mahalanobis",
        _mahalanobis,
        aliases="mah mahal",
        extraarg="VI",
        unit_free=True,
        estimate=lambda rows: {"VI": inverse_covariance(rows)},
        takes_gaps=False,
    ),
)
