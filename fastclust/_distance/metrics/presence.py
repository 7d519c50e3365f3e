"""Metrics of presence and absence, from the counts of features in both rows or in one."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._runtime.arrays import Floats
from ..._runtime.jit import helper
from ..._runtime.simd import Vec, maximum, multiply_add
from ..points import Points
from ..scale import Extent
from ..sparse import JACCARD
from ..tile import Tile, operands
from ..views import PointsView
from .amounts import may_divide_by_zero
from .record import Metric, Values, fold, formula, total_weight

_TINY = 2.3e-308  # as a divisor, makes 0 / 0 into 0


def _dice_may_fail(points: Points) -> bool:
    return may_divide_by_zero(points) or points.rows[:, : points.features].max() > 1


@helper
def _shared(value: Vec, x: Vec, y: Vec, w: float, p: float) -> Vec:
    return multiply_add(w * x, y, value)


@helper
def _in_first(value: Vec, x: Vec, y: Vec, w: float, p: float) -> Vec:
    return value + w * x


@helper
def _in_second(value: Vec, x: Vec, y: Vec, w: float, p: float) -> Vec:
    return value + w * y


@helper
def _true_in_each(points: PointsView, tile: Tile, gaps: Floats | None) -> tuple[Vec, Vec]:
    if gaps is not None:
        return fold(_in_first, points, tile), fold(_in_second, points, tile)
    return operands(points.rows, tile, points.features)


@helper
def _counts(points: PointsView, tile: Tile) -> tuple[Vec, Vec, Vec]:
    """The weight of the features true in both points, in x alone, and in y alone."""
    both, (in_x, in_y) = fold(_shared, points, tile), _true_in_each(points, tile, points.gaps)
    return both, in_x - both, in_y - both


@formula(extra_column=True)
def Jaccard(points: PointsView, tile: Tile) -> Vec:
    both, x, y = _counts(points, tile)
    return (x + y) / maximum(both + (x + y), _TINY)


@formula(may_fail=_dice_may_fail, zero_on_copies=False, extra_column=True)
def Dice(points: PointsView, tile: Tile) -> Vec:
    both, x, y = _counts(points, tile)
    return (x + y) / (2.0 * both + (x + y))


@formula(extra_column=True)
def RogersTanimoto(points: PointsView, tile: Tile) -> Vec:
    _, x, y = _counts(points, tile)
    return 2.0 * (x + y) / (points.constant + (x + y))


@formula(zero_on_copies=False, extra_column=True)
def RussellRao(points: PointsView, tile: Tile) -> Vec:
    return maximum(0.0, points.constant - _counts(points, tile)[0]) / points.constant


@formula(may_fail=may_divide_by_zero, zero_on_copies=False, extra_column=True)
def SokalSneath(points: PointsView, tile: Tile) -> Vec:
    both, x, y = _counts(points, tile)
    return 2.0 * (x + y) / (2.0 * (x + y) + both)


@formula(extra_column=True)
def Yule(points: PointsView, tile: Tile) -> Vec:
    both, x, y = _counts(points, tile)
    neither = maximum(points.constant - both - (x + y), 0.0)
    return 2.0 * (x * y) / maximum(both * neither + x * y, _TINY)


def _boolean(kind: Any) -> Callable[..., Points]:
    def make(rows: Floats, extent: Extent, power: int, w: Any = None) -> Points:
        if kind is not Dice:  # SciPy's dice computes with the values as they are
            rows = (rows != 0).astype(np.float64)
        # Summed in order, as the formula sums, so that equal rows differ by exactly 0.
        true = rows.sum(axis=1) if w is None else (rows * w).cumsum(axis=1)[:, -1]
        return Points(kind, np.column_stack((rows, true)), w, total_weight(w, rows))

    return make


METRICS = (
    Metric("jaccard", "Jaccard", _boolean(Jaccard), Values.PRESENCE, "j ja jacc", sparse=JACCARD),
    Metric("dice", "Dice", _boolean(Dice), Values.BINARY),
    Metric("rogerstanimoto", "Rogers-Tanimoto", _boolean(RogersTanimoto), Values.PRESENCE),
    Metric("russellrao", "Russell-Rao", _boolean(RussellRao), Values.PRESENCE),
    Metric("sokalsneath", "Sokal-Sneath", _boolean(SokalSneath), Values.PRESENCE),
    Metric("yule", "Yule", _boolean(Yule), Values.PRESENCE),
)
