"""The distances of many replicates at once, for the metrics that are sums over columns.

A replicate is a count for each column, so a pair's sum in all replicates is a product of its terms
with the counts. The other sums that a pair needs are each row's own, less the other's few gaps.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..._distance.metrics import configured
from ..._distance.tile import operands, pack, split
from ..._runtime.arrays import Floats, Ints, read_only
from ..._runtime.jit import helper, keep_apart, kernel, subroutine
from ..._runtime.job import SLICE, Job, Span, spans
from ..._runtime.simd import LANES, Vec, filled, lane, load, maximum, multiply_add, sqrt, where

_MANHATTAN, _SQUARED, _EUCLIDEAN, _COSINE, _CORRELATION = range(5)
_METRICS = "cityblock", "sqeuclidean", "euclidean", "cosine", "correlation"
_SOUND = 1e-4  # of a row's own sum of squares; less than this has lost too many digits
MOST_ROWS = 1400  # the distances of one vector of replicates then take 64 MB


class Sums(NamedTuple):
    kind: int
    values: Floats  # with 0 for a gap
    present: Floats
    gap_start: Ints  # by row
    gap_column: Ints
    pairs: Ints


def as_sums(table: Any, metric: Any) -> Sums | None:
    """None if the metric is no such sum, or the values are too far from 1 to square as they are."""
    if callable(metric) or not isinstance(table, np.ndarray) or len(table) > MOST_ROWS:
        return None
    (name, options, *_), holes = configured(metric), np.isnan(table)
    sizes = np.abs(table[~holes & (table != 0)])
    if name not in _METRICS or options or not ((sizes > 1e-60) & (sizes < 1e60)).all():
        return None
    if name == "correlation":
        table = table - np.nanmean(table, axis=1, keepdims=True)
    gaps = np.append(0, holes.sum(axis=1).cumsum()), np.ascontiguousarray(holes.nonzero()[1])
    rows = read_only(np.where(holes, 0.0, table)), read_only(1.0 - holes)
    return Sums(_METRICS.index(name), *rows, *gaps, np.column_stack(np.triu_indices(len(table), 1)))


@subroutine
def _products(terms: Floats, counts: Floats, panel: int) -> Vec:
    """Of four rows of terms with one panel of replicates."""
    keep_apart()
    tile = (0, 1, 2, 3), counts, panel
    total = filled(operands(terms, tile, 0)[0], 0.0)
    for k in range(terms.shape[1]):
        term, count = operands(terms, tile, k)
        total = multiply_add(term, count, total)
    return total


@helper
def _set_terms(s: Sums, i: int, j: int, out: Floats) -> None:
    x, y, in_x, in_y = s.values[i], s.values[j], s.present[i], s.present[j]
    if s.kind >= _COSINE:
        for k in range(len(out)):
            out[k] = x[k] * y[k]
    else:
        for k in range(len(out)):
            gap = abs(x[k] - y[k]) * (in_x[k] * in_y[k])
            out[k] = gap if s.kind == _MANHATTAN else gap * gap


@helper
def _beside(s: Sums, i: int, j: int, own: Floats, counts: Floats, panel: int) -> Any:
    """Row i's count, sum and sum of squares, without the columns that row j lacks."""
    at, tile = panel * LANES, (i, counts, panel)
    count, total, squares = load(own[i, 0], at), load(own[i, 1], at), load(own[i, 2], at)
    least = _SOUND * squares
    for gap in range(np.uint64(s.gap_start[j]), np.uint64(s.gap_start[j + 1])):
        x, times = operands(s.values, tile, s.gap_column[gap])
        count = count - times * operands(s.present, tile, s.gap_column[gap])[0]
        total, squares = total - times * x, squares - times * (x * x)
    if s.kind == _CORRELATION:
        squares = squares - total * total / count
    return count, total, where(squares > least, squares, math.nan)


@helper
def _distances(s: Sums, pair: int, total: Vec, own: Floats, counts: Floats, panel: int) -> Vec:
    """As in `pdist`, a sum of differences is scaled up for gaps."""
    i, j = s.pairs[pair, 0], s.pairs[pair, 1]
    count, x, xx = _beside(s, i, j, own, counts, panel)
    if s.kind < _COSINE:
        total = total / (count / own[-1, 0, 0])
        return sqrt(total) if s.kind == _EUCLIDEAN else total
    _, y, yy = _beside(s, j, i, own, counts, panel)
    total = total - x * y / count if s.kind == _CORRELATION else total
    return maximum(0.0, 1.0 - total / sqrt(xx * yy))


@kernel
def _fill(s: Sums, own: Floats, counts: Floats, some: Span, terms: Floats, out: Floats) -> None:
    for first in range(some[0], some[1], 4):
        for r in range(min(4, some[1] - first)):
            _set_terms(s, s.pairs[first + r, 0], s.pairs[first + r, 1], terms[r])
        for panel in range(len(counts)):
            totals = split(_products(terms, counts, panel))
            for r in range(min(4, some[1] - first)):
                values = _distances(s, first + r, totals[r], own, counts, panel)
                for at in range(LANES):
                    out[np.uint64(panel * LANES + at), np.uint64(first + r)] = lane(values, at)


@kernel
def _own_sums(s: Sums, counts: Floats, terms: Floats, out: Floats) -> None:
    for i in range(len(s.values)):
        for k in range(terms.shape[1]):
            x = s.values[i, k]
            terms[0, k], terms[1, k], terms[2, k] = s.present[i, k], x, x * x
        for panel in range(len(counts)):
            totals = split(_products(terms, counts, panel))
            for power in range(3):
                for at in range(LANES):
                    out[i, power, panel * LANES + at] = lane(totals[power], at)


def replicate_distances(s: Sums, counts: Floats, job: Job) -> Floats:
    """Condensed distances for each row of counts, with NaN where rounding leaves one in doubt."""
    (n, d), panels = s.values.shape, pack(counts)
    terms, own = np.zeros((4, d)), np.empty((n + 1, 3, len(panels) * LANES))
    _own_sums(s, panels, terms, own)
    own[-1] = counts[0].sum()  # the size of every replicate
    out = np.empty((len(panels) * LANES, len(s.pairs)))
    for some in spans(len(s.pairs), 4 * (4 * SLICE // (d * len(out)) + 1)):
        job.check()
        _fill(s, own, panels, some, terms, out)
    return out[: len(counts)]
