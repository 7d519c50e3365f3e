"""Metrics of counts, shares and categories, which take the values as they are."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._runtime.arrays import Floats
from ..._runtime.elementary import log
from ..._runtime.errors import DataError, Row
from ..._runtime.jit import helper
from ..._runtime.simd import Vec, absolute, filled, maximum, multiply_add, sqrt, where
from ..points import Points
from ..scale import Extent, rescale_each
from ..tile import Tile
from ..views import PointsView
from .differences import absolute_gap
from .record import Metric, Values, fold, formula, total_weight


def may_divide_by_zero(points: Points) -> bool:
    """A sum over two rows is 0 if both are empty, or if negative values cancel."""
    rows = points.rows[:, : points.features]
    return bool(rows.min() < 0 or np.count_nonzero(~rows.any(axis=1)) > 1)


@helper
def _differs(value: Vec, x: Vec, y: Vec, w: float, p: float) -> Vec:
    return value + where(x == y, 0.0, filled(x, w))


@formula()
def Hamming(points: PointsView, tile: Tile) -> Vec:
    return fold(_differs, points, tile) / points.constant


@helper
def _relative_gap(value: Vec, x: Vec, y: Vec, w: float, p: float) -> Vec:
    size = absolute(x) + absolute(y)
    return value + w * absolute(x - y) / where(size > 0.0, size, 1.0)


@formula()
def Canberra(points: PointsView, tile: Tile) -> Vec:
    return fold(_relative_gap, points, tile)


@helper
def _magnitude(value: Vec, x: Vec, y: Vec, w: float, p: float) -> Vec:
    return value + w * absolute(x + y)


@formula(may_fail=may_divide_by_zero, zero_on_copies=False)
def BrayCurtis(points: PointsView, tile: Tile) -> Vec:
    return fold(absolute_gap, points, tile) / fold(_magnitude, points, tile)


@helper
def _divergence(value: Vec, x: Vec, y: Vec, w: float, p: float) -> Vec:
    middle = maximum(0.5 * (x + y), 1e-300)
    inverse = 1.0 / middle
    # For nearly equal shares the two logarithms cancel, so their Taylor series takes over.
    apart = 0.5 * (x - y) * inverse
    t = apart * apart
    series = middle * t * multiply_add(multiply_add(t, 1 / 15, 1 / 6), t, 1.0)
    return value + where(t < 1e-4, series, x * log(x * inverse) + y * log(y * inverse))


@formula()
def JensenShannon(points: PointsView, tile: Tile) -> Vec:
    return sqrt(maximum(0.5 * fold(_divergence, points, tile), 0.0))


def _jensenshannon(rows: Floats, extent: Extent, power: int) -> Points:
    for row in np.flatnonzero((rows.min(axis=1) < 0) | ~rows.any(axis=1)):
        raise DataError(
            "Row {} has a negative value or is all zero: it is no distribution.", Row(row)
        )
    rows = rescale_each(rows, axis=1)
    return Points(JensenShannon, rows / rows.sum(axis=1, keepdims=True))


def _of_values(kind: Any) -> Callable[..., Points]:
    def make(rows: Floats, extent: Extent, power: int, w: Any = None) -> Points:
        # These are ratios, so a common factor that keeps their sums finite changes nothing.
        room = 4 << rows.shape[1].bit_length()
        if kind is not Hamming and max(rows.max(), -rows.min()) > 1e308 / room:
            rows = rows / room
        return Points(kind, rows, w, constant=total_weight(w, rows))

    return make


METRICS = (
    Metric("braycurtis", "Bray-Curtis", _of_values(BrayCurtis), Values.AMOUNTS),
    Metric("canberra", "Canberra", _of_values(Canberra), Values.AMOUNTS),
    Metric(
        "jensenshannon", "Jensen-Shannon", _jensenshannon, Values.AMOUNTS, "js", takes_gaps=False
    ),
    Metric("hamming", "Hamming", _of_values(Hamming), Values.CATEGORIES, "h ha hamm matching"),
)
