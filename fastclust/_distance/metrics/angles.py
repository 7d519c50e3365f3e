"""One minus the cosine of the angle between two rows, centred or not."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._runtime.arrays import Floats, read_only
from ..._runtime.errors import DataError, Row
from ..._runtime.jit import helper, keep_apart, kernel, subroutine
from ..._runtime.simd import Vec, filled, lowest, maximum, minimum, multiply_add, sqrt, where
from ..points import Points
from ..scale import Extent, rescale_each
from ..source import Geometry
from ..sparse import COSINE, no_direction
from ..tile import Tile, operands
from ..views import PointsView
from .incomplete import beside_commonest, judge_gaps
from .record import Metric, Values, fold_alternately, formula, total_weight


def _on_sphere(rows: Floats) -> tuple[Floats, float]:
    """On a sphere of radius sqrt(1/2), a squared gap is 1 - cos, but for rounding."""
    features = rows.shape[1] - 1
    return rows[:, :-1] * (math.sqrt(0.5) / rows[:, -1:]), (features + 16) * 2.0**-52


@helper
def _product(value: Vec, x: Vec, y: Vec, w: float, p: float) -> Vec:
    return value + x * y * w


@formula(geometry=Geometry.SQUARED_GAPS, embed=_on_sphere, extra_column=True)
def Cosine(points: PointsView, tile: Tile) -> Vec:
    dot = fold_alternately(_product, points, tile)
    norm_x, norm_y = operands(points.rows, tile, points.features)
    return 1.0 - maximum(minimum(dot / (norm_x * norm_y), 1.0), -1.0)


@kernel
def _norms(rows: Floats, weights: Floats, out: Floats) -> None:
    """Row lengths, summed in the order of `Cosine`."""
    d = rows.shape[1]
    for i in range(len(rows)):
        even = odd = last = 0.0
        for k in range(0, d - 1, 2):
            even += rows[i, k] * rows[i, k] * weights[k]
            odd += rows[i, k + 1] * rows[i, k + 1] * weights[k + 1]
        if d % 2:
            last = rows[i, d - 1] * rows[i, d - 1] * weights[d - 1]
        out[i] = math.sqrt(even + odd + last)


def _directions(
    rows: Floats, extent: Extent, centre: bool, weights: Floats | None
) -> tuple[Floats, Floats]:
    """The rows whose angles give cosine distance (or, centred, correlation), and their lengths."""
    rows = rescale_each(rows, 1, extent)
    if centre:
        counted = rows if weights is None else rows[:, weights > 0]
        if not (varies := (counted != counted[:, :1]).any(axis=1)).all():
            template = "Row {} is constant, so its correlation distance is undefined."
            raise DataError(template, Row(varies.argmin()))
        if weights is None:  # np.average's own arithmetic, in a third of its time
            rows = rows - rows.sum(axis=1, keepdims=True) / rows.shape[1]
        else:
            rows = rows - np.average(rows, axis=1, weights=weights, keepdims=True)
    norms = np.empty(len(rows))
    each = read_only(np.ones(rows.shape[1])) if weights is None else weights
    _norms(read_only(rows), each, norms)
    if not norms.all():
        raise no_direction(norms.argmin())
    return rows, norms[:, None]


def angular(centre: bool) -> Callable[..., Points]:
    def make(rows: Floats, extent: Extent, power: int, w: Any = None) -> Points:
        total_weight(w, rows)
        return Points(Cosine, np.concatenate(_directions(rows, extent, centre, w), axis=1), w)

    return make


# Rows with gaps come as three tables side by side: each value to these powers, and 0 for a gap, all
# times the root of its weight. So any sum over the columns that two rows share is a dot product.
_ONE, _VALUE, _SQUARE = range(3)
# A row's greatest value is scaled to the first. Below the second, a square could lose digits.
_TOP, _TINY = 450, 2.0**-460


@subroutine
def _shared(points: PointsView, tile: Tile, of_x: int, of_y: int) -> Vec:
    keep_apart()
    d, total = points.features // 3, filled(operands(points.rows, tile, 0)[0], 0.0)
    for k in range(d):
        x, y = operands(points.rows, tile, of_x * d + k), operands(points.rows, tile, of_y * d + k)
        total = multiply_add(x[0], y[1], total)
    return total


@helper
def _from_products(xy: Vec, xx: Vec, yy: Vec) -> Vec:
    value = 1.0 - maximum(-1.0, minimum(1.0, xy / (sqrt(xx) * sqrt(yy))))
    return where(minimum(xx, yy) > 2.0**-970, value, math.nan)


@formula()
def SharedCosine(points: PointsView, tile: Tile) -> Vec:
    xx, yy = _shared(points, tile, _SQUARE, _ONE), _shared(points, tile, _ONE, _SQUARE)
    return _from_products(_shared(points, tile, _VALUE, _VALUE), xx, yy)


@helper
def _about_means(points: PointsView, tile: Tile, count: Vec, mean_x: Vec, mean_y: Vec) -> Vec:
    d = points.features // 3
    xx = yy = xy = filled(count, 0.0)
    for k in range(d):
        (in_x, in_y), (x, y) = operands(points.rows, tile, k), operands(points.rows, tile, d + k)
        x, y = where(in_y > 0.0, x - mean_x * in_x, 0.0), where(in_x > 0.0, y - mean_y * in_y, 0.0)
        xx, yy, xy = multiply_add(x, x, xx), multiply_add(y, y, yy), multiply_add(x, y, xy)
    # What is left of equal values, once a rounded mean is taken off, is no variation.
    noise = count * (d * 2.0**-51) ** 2
    varies = (xx > noise * mean_x * mean_x) & (yy > noise * mean_y * mean_y)
    return where(varies, _from_products(xy, xx, yy), math.nan)


@formula()
def SharedCorrelation(points: PointsView, tile: Tile) -> Vec:
    """R's "pairwise.complete.obs". It takes a second pass where the sums would lose a bit."""
    count = _shared(points, tile, _ONE, _ONE)
    x, y = _shared(points, tile, _VALUE, _ONE), _shared(points, tile, _ONE, _VALUE)
    share = 1.0 / count
    off_x, off_y = x * x * share, y * y * share
    xx = _shared(points, tile, _SQUARE, _ONE) - off_x
    yy = _shared(points, tile, _ONE, _SQUARE) - off_y
    value = _from_products(_shared(points, tile, _VALUE, _VALUE) - x * y * share, xx, yy)
    sound = (xx > off_x) & (yy > off_y)
    if lowest(where(sound, filled(x, 1.0), 0.0)):
        return value
    return where(sound, value, _about_means(points, tile, count, x / count, y / count))


def _angular_with_gaps(centre: bool) -> Callable[..., Points]:
    def make(rows: Floats, w: Any = None) -> Points:
        total_weight(w, rows)
        holes = np.isnan(rows)
        values = np.where(holes, 0.0, rows)
        values = np.ldexp(values, _TOP - np.frexp(np.abs(values).max(axis=1, keepdims=True))[1])
        if centre:  # by its middle value, which leaves equal values equal
            middle = np.count_nonzero(~holes, axis=1, keepdims=True) // 2
            values = values - np.take_along_axis(
                np.sort(np.where(holes, np.inf, values)), middle, 1
            )
        tiny = ~holes & (np.abs(values) < _TINY)
        counted = np.where(holes, np.nan, values * ~tiny)
        useful = beside_commonest(counted) if centre else np.count_nonzero(~holes & ~tiny, axis=1)
        ones = ~holes * (1.0 if w is None else np.sqrt(w / w.max()))
        powers = np.hstack((ones, ones * values, ones * values * values))
        kind = SharedCorrelation if centre else SharedCosine
        points = Points(kind, powers, gaps=judge_gaps(holes, useful, w))
        if values[tiny].any():
            points.advice = " Values under 1e-270 of a row's greatest count as 0."
        return points

    return make


METRICS = (
    Metric(
        "cosine",
        "cosine",
        angular(centre=False),
        Values.DIRECTIONS,
        "cos",
        with_gaps=_angular_with_gaps(centre=False),
        sparse=COSINE,
    ),
    Metric(
        "correlation",
        "correlation",
        angular(centre=True),
        Values.DIRECTIONS,
        "co",
        with_gaps=_angular_with_gaps(centre=True),
    ),
)
