"""The short way to the tree of a few plain rows or distances.

At 50 rows, the general checks and the plan take twice as long as the clustering. So an array that
needs none of them goes straight to the kernels. Whatever is at all unusual is left to the long way,
which gives the same tree.
"""

import logging
from typing import Any

import numpy as np

from .._distance.metrics import METRICS, prepare
from .._distance.metrics.differences import Euclidean
from .._distance.scale import is_ordinary, measure_extent
from .._distance.source import condensed_starts, items_with
from .._distance.tile import transpose
from .._distance.views import fill
from .._runtime.arrays import Floats, Ints, read_only
from .._runtime.jit import as_helper, direct, kernel
from .._runtime.simd import LANES
from .matrix.square import square_tree
from .plan import FEW_ROWS, RUNNING, fits_square
from .rules import Method

_log = logging.getLogger("fastclust")
_FLOAT64 = np.dtype(np.float64)
_MOST_CELLS = 1 << 14  # with more, threads may help to find the distances
_extent, _transpose, _fill = as_helper(measure_extent), as_helper(transpose), as_helper(fill)


@kernel
def _euclidean(rows: Floats, panels: Floats, start: Ints, out: Floats) -> bool:
    n, d = rows.shape
    least, half_spread = _extent(rows, 0, n)
    if not is_ordinary(least, half_spread):
        return False
    _transpose(rows, panels)
    _fill(Euclidean(rows, panels, d, None, 0.0, None), 0, 0, n, out, start, True)
    return True


_call = direct(_euclidean, np.empty((0, 0)), np.empty((0, 0, 0)), np.arange(0), np.empty(0))


def _measure(rows: Floats, metric: str, method: Method, start: Ints, out: Floats) -> bool:
    """Find the condensed distances, unless they need scaling or the metric needs the long way."""
    n, d = rows.shape
    if metric == "euclidean":
        return _call()(rows, np.zeros((-(-n // LANES), d, LANES)), start, out)
    record = METRICS.get(metric)
    if record is None or method.geometric or not record.in_one_space:
        return False
    points = prepare(read_only(rows), metric)
    if points.exponent or points.may_fail():
        return False
    points.fill(0, 0, n, out, start, True)
    return True


def small_tree(y: Any, metric: Any, method: Method, workers: Any, progress: Any) -> Floats | None:
    """The linkage matrix, or None if this is no case for the short way."""
    if type(y) is not np.ndarray or type(metric) is not str or progress:
        return None
    if workers is not None and not (type(workers) is int and workers > 0):
        return None
    if y.dtype is not _FLOAT64 or not y.flags.aligned:
        if y.size > _MOST_CELLS or not np.can_cast(y.dtype, _FLOAT64):
            return None
        y = y.astype(_FLOAT64)
    if y.ndim == 1 and metric in ("euclidean", "precomputed"):
        if (n := items_with(len(y))) < 2 or not fits_square(n):
            return None
        distances, start = y.ravel(), condensed_starts(n)
    elif y.ndim == 2:
        n, d = y.shape
        if n < 2 or n == d or not (fits_square(n) and 0 < n * d <= _MOST_CELLS):
            return None
        distances, start = np.empty(n * (n - 1) // 2), condensed_starts(n)
        if not _measure(np.ascontiguousarray(y), metric, method, start, distances):
            return None
    else:
        return None
    Z = square_tree(distances, start, method.rule, True)
    if _log.isEnabledFor(logging.DEBUG) and Z is not None:
        _log.debug(RUNNING, FEW_ROWS.engine, FEW_ROWS.reason)
    return Z
