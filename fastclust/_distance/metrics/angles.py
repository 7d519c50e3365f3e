"""One minus the cosine of the angle between two rows, centred or not."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._runtime.arrays import Floats, read_only
from ..._runtime.errors import DataError, Row
from ..._runtime.jit import helper, kernel
from ..._runtime.simd import Vec, filled, maximum, minimum, multiply_add, sqrt, where
from ..points import Points
from ..scale import Extent, rescale_each
from ..source import Geometry
from ..sparse import COSINE
from ..tile import Tile, operands
from ..views import PointsView
from .incomplete import beside_commonest, judge_gaps
from .record import Metric, Values, both_present, fold_alternately, formula, total_weight, weight_at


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


def _directions(rows: Floats, centre: bool, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """The rows whose angles give cosine distance (or, centred, correlation), and their lengths."""
    rows = rescale_each(rows, axis=1)
    if centre:
        counted = rows if weights is None else rows[:, weights > 0]
        for row in np.flatnonzero(counted.min(axis=1) == counted.max(axis=1)):
            raise DataError(
                "Row {} is constant, so its correlation distance is undefined.", Row(row)
            )
        rows = rows - np.average(rows, axis=1, weights=weights, keepdims=True)
    norms = np.empty(len(rows))
    each = read_only(np.ones(rows.shape[1])) if weights is None else weights
    _norms(read_only(rows), each, norms)
    if not norms.all():
        raise DataError(
            "Row {} is all zero, so its cosine distance is undefined.", Row(norms.argmin())
        )
    return rows, norms[:, None]


def angular(centre: bool) -> Callable[..., Points]:
    def make(rows: Floats, extent: Extent, power: int, w: Any = None) -> Points:
        total_weight(w, rows)
        return Points(Cosine, np.concatenate(_directions(rows, centre, w), axis=1), w)

    return make


@helper
def _shared_angle(points: PointsView, tile: Tile, centre: bool) -> Vec:
    """From the features that both rows have, as R's "pairwise.complete.obs" takes them."""
    zero = count = mean_x = mean_y = filled(operands(points.rows, tile, 0)[0], 0.0)
    if centre:
        for k in range(points.features):
            (x, y), w = operands(points.rows, tile, k), weight_at(points.weights, k)
            both = both_present(x, y)
            count = count + where(both, filled(x, w), 0.0)
            mean_x, mean_y = mean_x + where(both, w * x, 0.0), mean_y + where(both, w * y, 0.0)
        mean_x, mean_y = mean_x / count, mean_y / count
    xx = yy = xy = zero
    for k in range(points.features):
        (x, y), w = operands(points.rows, tile, k), weight_at(points.weights, k)
        both = both_present(x, y)
        x, y = where(both, x - mean_x, 0.0), where(both, y - mean_y, 0.0)
        xx, yy = multiply_add(w * x, x, xx), multiply_add(w * y, y, yy)
        xy = multiply_add(w * x, y, xy)
    # What is left of equal values, once a rounded mean is taken off, is no variation.
    noise = count * (points.features * 2.0**-52) ** 2
    varies = (xx > noise * mean_x * mean_x) & (yy > noise * mean_y * mean_y)
    return where(varies, 1.0 - maximum(minimum(xy / (sqrt(xx) * sqrt(yy)), 1.0), -1.0), math.nan)


@formula()
def SharedCosine(points: PointsView, tile: Tile) -> Vec:
    return _shared_angle(points, tile, False)


@formula()
def SharedCorrelation(points: PointsView, tile: Tile) -> Vec:
    return _shared_angle(points, tile, True)


def _angular_with_gaps(centre: bool) -> Callable[..., Points]:
    def make(rows: Floats, w: Any = None) -> Points:
        total_weight(w, rows)
        holes = np.isnan(rows)
        values = rescale_each(np.where(holes, 0.0, rows), axis=1)
        if centre:  # by one of its own values, which leaves equal values equal
            values = values - np.take_along_axis(values, holes.argmin(axis=1)[:, None], axis=1)
        useful = beside_commonest(rows) if centre else np.count_nonzero(values, axis=1)
        points = Points(SharedCorrelation if centre else SharedCosine, values, w)
        return points.without(holes, judge_gaps(holes, useful, w))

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
