"""One minus Spearman's correlation of two rows, with mid-ranks for ties."""

import math
from typing import NamedTuple

import numpy as np

from ..._runtime.arrays import Floats, Ints, read_only
from ..._runtime.jit import helper, kernel
from ..._runtime.job import SLICE, spans
from ..._runtime.simd import maximum, minimum
from ..points import Points
from ..rowwise import RowWise, fill_row, row_wise
from ..scale import Extent
from ..views import distance
from .angles import angular
from .incomplete import beside_commonest, judge_gaps
from .record import Metric, Values


@helper
def _rank(x: Floats, order: Ints, y: Floats, out: Floats) -> int:
    """Rank x among the columns where neither it nor y is NaN, and count those. `order` sorts x."""
    at = count = 0
    while at < len(x) and not math.isnan(x[np.uint64(order[at])]):
        end, tied = at, 0
        while end < len(x) and x[np.uint64(order[end])] == x[np.uint64(order[at])]:
            tied, end = tied + (not math.isnan(y[np.uint64(order[end])])), end + 1
        for place in range(at, end):
            out[np.uint64(order[place])] = count + (tied + 1) / 2
        at, count = end, count + tied
    return count


@kernel
def _rank_rows(rows: Floats, order: Ints, out: Floats) -> None:
    for i in range(len(rows)):
        _rank(rows[i], order[i], rows[i], out[i])


def _spearman(rows: Floats, extent: Extent, power: int) -> Points:
    ranks = np.empty(rows.shape)
    for a, b in spans(len(rows), SLICE // 64 // rows.shape[1]):
        _rank_rows(rows[a:b], rows[a:b].argsort(axis=1), ranks[a:b])
    points = angular(centre=True)(read_only(ranks), extent, power)
    # Rows without ties are equally long, and their distances spread over about d ** 2.5 / 6 values.
    lengths = points.rows[:, -1]
    points.discrete = 6 * np.count_nonzero(lengths == lengths.max()) ** 2 > rows.shape[1] ** 2.5
    return points


@row_wise
class RankedView(NamedTuple):
    rows: Floats
    order: Ints
    ranks: Floats  # scratch, for two rows
    row: Floats


@distance.register
def _distance(view: RankedView, i: int, j: int) -> float:
    x, y = view.rows[i], view.rows[j]
    _rank(x, view.order[i], y, view.ranks[0])
    mean = (_rank(y, view.order[j], x, view.ranks[1]) + 1) / 2
    xx = yy = xy = 0.0
    for k in range(len(x)):
        if not (math.isnan(x[k]) or math.isnan(y[k])):
            a, b = view.ranks[0, k] - mean, view.ranks[1, k] - mean
            xx, yy, xy = xx + a * a, yy + b * b, xy + a * b
    return 1.0 - maximum(-1.0, minimum(1.0, xy / math.sqrt(xx * yy)))


@fill_row.register
def _fill_row(view: RankedView, i: int, left: int, out: Floats) -> None:
    for c in range(len(out)):
        out[c] = distance(view, i, left + c)


class Ranked(RowWise):
    """Rows with gaps. As in R, each pair is ranked afresh on the columns that it shares."""

    incomplete, exponent = True, 0

    def __init__(self, rows: Floats) -> None:
        self.rows, self.order = read_only(rows), rows.argsort(axis=1)
        self.n, self.features = len(rows), 32 * rows.shape[1]

    def view_for(self, width: int, pairs: bool) -> RankedView:
        return RankedView(self.rows, self.order, np.empty((2, self.rows.shape[1])), np.empty(width))

    def renumber(self, order: Ints) -> tuple[Ranked, Ints]:
        return Ranked(self.rows[order]), np.arange(len(order))

    def may_fail(self) -> bool:
        return not judge_gaps(np.isnan(self.rows), beside_commonest(self.rows), None).harmless


METRICS = (Metric("spearman", "Spearman", _spearman, Values.DIRECTIONS, with_gaps=Ranked),)
