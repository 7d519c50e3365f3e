"""The Minkowski family: sums of powers of the differences between two rows."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._runtime.arrays import Floats, read_only
from ..._runtime.elementary import exp, log
from ..._runtime.jit import helper
from ..._runtime.simd import Vec, absolute, filled, maximum, multiply_add, sqrt, where
from ..points import Points
from ..scale import Extent, extent_of, rescale
from ..source import Geometry
from ..sparse import EUCLIDEAN, MANHATTAN, SQUARED
from ..tile import Tile, operands
from ..views import PointsView
from .record import Metric, both_present, fold, formula, weight_at


@helper
def _fused(value: Vec, x: Vec, y: Vec, w: float, p: float) -> Vec:
    return multiply_add(w * (x - y), x - y, value)


@formula()
def FusedSquares(points: PointsView, tile: Tile) -> Vec:
    return fold(_fused, points, tile)


@formula()
def FusedEuclidean(points: PointsView, tile: Tile) -> Vec:
    return sqrt(fold(_fused, points, tile))


@helper
def _squared(value: Vec, x: Vec, y: Vec, w: float, p: float) -> Vec:
    gap = x - y
    return value + w * gap * gap


@formula(geometry=Geometry.SQUARED_GAPS)
def SquaredEuclidean(points: PointsView, tile: Tile) -> Vec:
    return fold(_squared, points, tile)


@formula(geometry=Geometry.GAPS, fused=FusedEuclidean)
def Euclidean(points: PointsView, tile: Tile) -> Vec:
    return sqrt(fold(_squared, points, tile))


@helper
def absolute_gap(value: Vec, x: Vec, y: Vec, w: float, p: float) -> Vec:
    return value + w * absolute(x - y)


@formula()
def Manhattan(points: PointsView, tile: Tile) -> Vec:
    return fold(absolute_gap, points, tile)


@helper
def _widest(value: Vec, x: Vec, y: Vec, w: float, p: float) -> Vec:
    return maximum(value, w * absolute(x - y))


@formula()
def Chebyshev(points: PointsView, tile: Tile) -> Vec:
    return fold(_widest, points, tile, False)


@helper
def _power(x: Vec, p: float) -> Vec:
    return where(x > 0.0, where(x < 1e307, exp(p * log(x)), math.inf), 0.0)


@helper
def _powered(value: Vec, x: Vec, y: Vec, w: float, p: float) -> Vec:
    gap = absolute(x - y)
    if p > 16.0 or p != int(p):
        return value + w * _power(gap, p)
    product = gap  # exact on whole numbers, so that their ties survive
    for _ in range(int(p) - 1):
        product = product * gap
    return value + w * product


# With p below 1, a distance can be features ** (1 / p) times the widest gap, and overflow.
@formula(may_fail=lambda points: points.constant < 0.05)
def Minkowski(points: PointsView, tile: Tile) -> Vec:
    powers = fold(_powered, points, tile)
    return where(powers == powers, _power(powers, 1.0 / points.constant), powers)


@formula(may_fail=lambda points: points.constant < 1)
def ScaledMinkowski(points: PointsView, tile: Tile) -> Vec:
    """Divides by each pair's widest gap first, for where the powers would leave float64's range."""
    widest = value = shared = filled(operands(points.rows, tile, 0)[0], 0.0)
    total = 0.0
    for k in range(points.features):
        x, y = operands(points.rows, tile, k)
        widest, w = maximum(absolute(x - y), widest), weight_at(points.weights, k)
        shared, total = shared + where(both_present(x, y), filled(x, w), 0.0), total + w
    unit, p = where(widest > 0.0, widest, 1.0), points.constant
    for k in range(points.features):
        x, y = operands(points.rows, tile, k)
        value = value + weight_at(points.weights, k) * _power(absolute(x - y) / unit, p)
    return widest * _power(value / (shared / total), 1.0 / p) + (
        0.0 / shared if total else 0.0 * widest
    )


def shift_columns(rows: Floats, exponents: Any) -> tuple[Floats, Extent]:
    """Move powers of two from the weights into the columns, so that one scale suits them all."""
    with np.errstate(over="ignore"):
        rows = read_only(np.ldexp(rows, exponents, order="C"))
    return rows, extent_of(rows, "X times its weights")


def _of_differences(kind: Any, inner: int, degree: int = 1) -> Callable[..., Points]:
    """A metric that sums differences to the power `inner`, and grows as their power `degree`."""

    def make(rows: Floats, extent: Extent, power: int, w: Any = None) -> Points:
        if w is not None:
            shifts = np.frexp(w)[1] // inner
            rows, extent = shift_columns(rows * (w > 0), shifts)
            w = read_only(np.ldexp(w, -inner * shifts))
        rows, exponent = rescale(rows, extent, max(inner, degree * power))
        return Points(kind, rows, w, exponent=degree * exponent)

    return make


euclidean = _of_differences(Euclidean, inner=2)
_manhattan = _of_differences(Manhattan, inner=1)
_squared_euclidean = _of_differences(SquaredEuclidean, inner=2, degree=2)


def _chebyshev(rows: Floats, extent: Extent, power: int, w: Any = None) -> Points:
    counted = None if w is None else np.sign(w)
    return _of_differences(Chebyshev, inner=1)(rows, extent, power, counted)


def _minkowski(rows: Floats, extent: Extent, power: int, p: float = 2.0, w: Any = None) -> Points:
    if not p > 0:
        raise ValueError("p must be greater than 0")
    if simpler := {1.0: _manhattan, 2.0: euclidean, math.inf: _chebyshev}.get(float(p)):
        return simpler(rows, extent, power, w)
    bottom, top = extent.exponents()
    weighting = 0 if w is None else np.abs(np.frexp(w)[1]).max()
    if max(p, power) * (max(top, 0) - bottom) + weighting < 900:
        return Points(Minkowski, rows, w, constant=float(p))
    if w is not None:
        rows, extent = shift_columns(rows * (w > 0), 0)
    rows, exponent = rescale(rows, extent, power)
    return Points(ScaledMinkowski, rows, w, constant=float(p), exponent=exponent)


METRICS = (
    Metric(
        "euclidean",
        "Euclidean",
        euclidean,
        aliases="e eu euclid",
        euclidean=True,
        has_centres=True,
        sparse=EUCLIDEAN,
    ),
    Metric(
        "sqeuclidean",
        "squared Euclidean",
        _squared_euclidean,
        aliases="sqe sqeuclid",
        has_centres=True,
        sparse=SQUARED,
    ),
    Metric("cityblock", "Manhattan", _manhattan, aliases="c cb cblock manhattan", sparse=MANHATTAN),
    Metric("chebyshev", "Chebyshev", _chebyshev, aliases="ch cheb cheby chebychev"),
    Metric("minkowski", "Minkowski", _minkowski, aliases="m mi pnorm", extraarg="p"),
)
