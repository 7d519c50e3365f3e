"""The formula of each metric, on a whole tile at once, with SciPy's order of arithmetic."""

import math
from collections.abc import Callable
from typing import Any

from .._runtime.arrays import Floats
from .._runtime.elementary import exp, log
from .._runtime.jit import helper
from .._runtime.simd import Vec, absolute, filled, maximum, minimum, multiply_add, sqrt, where
from .source import Points, measure
from .tile import Tile, operands

Term = Callable[[Vec, Vec, Vec, Any, float], Vec]

_TINY = 2.3e-308  # as a divisor, makes 0 / 0 into 0


def formula(body: Callable[[Points, Tile], Vec]) -> Any:
    """Make the subclass of Points whose distances `body` computes."""
    kind = type(body.__name__, (Points,), {"__module__": body.__module__, "__slots__": ()})
    measure.register(kind, body)
    return kind


@helper
def _weight(weights: Floats | None, k: int) -> float:
    return 1.0 if weights is None else weights[k]  # the compiler drops a product with 1.0


@helper
def _fold(term: Term, points: Points, tile: Tile) -> Vec:
    value = filled(operands(points.rows, tile, 0)[0], 0.0)
    for k in range(points.features):
        x, y = operands(points.rows, tile, k)
        value = term(value, x, y, _weight(points.weights, k), points.constant)
    return value


@helper
def _fold_alternately(term: Term, points: Points, tile: Tile) -> Vec:
    """Sum even features, then odd ones, then an unpaired last one, as SciPy's older loops do."""
    value = zero = filled(operands(points.rows, tile, 0)[0], 0.0)
    pairs = points.features // 2
    for parity in range(2):
        half = zero
        for pair in range(pairs):
            x, y = operands(points.rows, tile, 2 * pair + parity)
            half = term(half, x, y, _weight(points.weights, 2 * pair + parity), 0.0)
        value = value + half
    if points.features % 2:
        x, y = operands(points.rows, tile, 2 * pairs)
        value = term(value, x, y, _weight(points.weights, 2 * pairs), 0.0)
    return value


@helper
def _squared(value: Vec, x: Vec, y: Vec, w: float, p: float) -> Vec:
    gap = x - y
    return value + w * gap * gap


@formula
def SquaredEuclidean(points: Points, tile: Tile) -> Vec:
    return _fold(_squared, points, tile)


@formula
def Euclidean(points: Points, tile: Tile) -> Vec:
    return sqrt(_fold(_squared, points, tile))


@helper
def _fused(value: Vec, x: Vec, y: Vec, w: float, p: float) -> Vec:
    return multiply_add(w * (x - y), x - y, value)


@formula
def FusedEuclidean(points: Points, tile: Tile) -> Vec:
    """Faster, for where the last bit need not be SciPy's."""
    return sqrt(_fold(_fused, points, tile))


@helper
def _squared_over(value: Vec, x: Vec, y: Vec, variance: float, p: float) -> Vec:
    gap = x - y
    return value + gap * gap / variance


@formula
def StandardizedEuclidean(points: Points, tile: Tile) -> Vec:
    return sqrt(_fold_alternately(_squared_over, points, tile))


@formula
def Mahalanobis(points: Points, tile: Tile) -> Vec:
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


@helper
def _gap(value: Vec, x: Vec, y: Vec, w: float, p: float) -> Vec:
    return value + w * absolute(x - y)


@formula
def Manhattan(points: Points, tile: Tile) -> Vec:
    return _fold(_gap, points, tile)


@helper
def _widest(value: Vec, x: Vec, y: Vec, w: float, p: float) -> Vec:
    return maximum(value, w * absolute(x - y))


@formula
def Chebyshev(points: Points, tile: Tile) -> Vec:
    return _fold(_widest, points, tile)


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


@formula
def Minkowski(points: Points, tile: Tile) -> Vec:
    return _power(_fold(_powered, points, tile), 1.0 / points.constant)


@formula
def ScaledMinkowski(points: Points, tile: Tile) -> Vec:
    """Divides by each pair's widest gap first, for where the powers would leave float64's range."""
    widest = value = filled(operands(points.rows, tile, 0)[0], 0.0)
    for k in range(points.features):
        x, y = operands(points.rows, tile, k)
        widest = _widest(widest, x, y, 1.0, 0.0)
    unit, p = where(widest > 0.0, widest, 1.0), points.constant
    for k in range(points.features):
        x, y = operands(points.rows, tile, k)
        value = value + _weight(points.weights, k) * _power(absolute(x - y) / unit, p)
    return widest * _power(value, 1.0 / p)


@helper
def _product(value: Vec, x: Vec, y: Vec, w: float, p: float) -> Vec:
    return value + x * y * w


@formula
def Cosine(points: Points, tile: Tile) -> Vec:
    dot = _fold_alternately(_product, points, tile)
    norm_x, norm_y = operands(points.rows, tile, points.features)
    return 1.0 - maximum(minimum(dot / (norm_x * norm_y), 1.0), -1.0)


@helper
def _differs(value: Vec, x: Vec, y: Vec, w: float, p: float) -> Vec:
    return value + where(x == y, 0.0, filled(x, w))


@formula
def Hamming(points: Points, tile: Tile) -> Vec:
    return _fold(_differs, points, tile) / points.constant


@helper
def _relative_gap(value: Vec, x: Vec, y: Vec, w: float, p: float) -> Vec:
    size = absolute(x) + absolute(y)
    return value + w * absolute(x - y) / where(size > 0.0, size, 1.0)


@formula
def Canberra(points: Points, tile: Tile) -> Vec:
    return _fold(_relative_gap, points, tile)


@helper
def _magnitude(value: Vec, x: Vec, y: Vec, w: float, p: float) -> Vec:
    return value + w * absolute(x + y)


@formula
def BrayCurtis(points: Points, tile: Tile) -> Vec:
    return _fold(_gap, points, tile) / _fold(_magnitude, points, tile)


@helper
def _divergence(value: Vec, x: Vec, y: Vec, w: float, p: float) -> Vec:
    middle = maximum(0.5 * (x + y), 1e-300)
    inverse = 1.0 / middle
    # For nearly equal shares the two logarithms cancel, so their Taylor series takes over.
    apart = 0.5 * (x - y) * inverse
    t = apart * apart
    series = middle * t * multiply_add(multiply_add(t, 1 / 15, 1 / 6), t, 1.0)
    return value + where(t < 1e-4, series, x * log(x * inverse) + y * log(y * inverse))


@formula
def JensenShannon(points: Points, tile: Tile) -> Vec:
    return sqrt(maximum(0.5 * _fold(_divergence, points, tile), 0.0))


@helper
def _shared(value: Vec, x: Vec, y: Vec, w: float, p: float) -> Vec:
    return multiply_add(w * x, y, value)


@helper
def _counts(points: Points, tile: Tile) -> tuple[Vec, Vec, Vec]:
    """The weight of the features true in both points, in x alone, and in y alone."""
    both = _fold(_shared, points, tile)
    in_x, in_y = operands(points.rows, tile, points.features)
    return both, in_x - both, in_y - both


@formula
def Jaccard(points: Points, tile: Tile) -> Vec:
    both, x, y = _counts(points, tile)
    return (x + y) / maximum(both + (x + y), _TINY)


@formula
def Dice(points: Points, tile: Tile) -> Vec:
    both, x, y = _counts(points, tile)
    return (x + y) / (2.0 * both + (x + y))


@formula
def RogersTanimoto(points: Points, tile: Tile) -> Vec:
    _, x, y = _counts(points, tile)
    return 2.0 * (x + y) / (points.constant + (x + y))


@formula
def RussellRao(points: Points, tile: Tile) -> Vec:
    return (points.constant - _counts(points, tile)[0]) / points.constant


@formula
def SokalSneath(points: Points, tile: Tile) -> Vec:
    both, x, y = _counts(points, tile)
    return 2.0 * (x + y) / (2.0 * (x + y) + both)


@formula
def Yule(points: Points, tile: Tile) -> Vec:
    both, x, y = _counts(points, tile)
    neither = maximum(points.constant - both - (x + y), 0.0)
    return 2.0 * (x * y) / maximum(both * neither + x * y, _TINY)


def may_fail(points: Points) -> bool:
    """Whether some pair's distance could be undefined, infinite or negative."""
    rows = points.rows[:, : points.features]
    if isinstance(points, BrayCurtis | Dice | SokalSneath):
        too_great = isinstance(points, Dice) and rows.max() > 1
        return rows.min() < 0 or too_great or (~rows.any(axis=1)).sum().item() > 1
    # With p below 1, a distance can be features ** (1 / p) times the widest gap, and overflow.
    least_safe = {Minkowski: 0.05, ScaledMinkowski: 1.0}.get(type(points))
    return least_safe is not None and points.constant < least_safe
