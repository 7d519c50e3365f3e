"""`kmeans`: Hartigan's moves (1975), from several starts.

A point moves if that lowers the sum of squares, counting the shift of both centres. This escapes
many of the optima that Lloyd's algorithm stops in, and never empties a cluster.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._distance.scale import (
    extent_of,
    harmless_origin,
    rescale,
    restore,
    typical_row,
    without_underflow,
)
from .._distance.tile import pack
from .._runtime.arrays import (
    FloatArray,
    Floats,
    IntArray,
    Ints,
    as_count,
    as_floats,
    read_only,
    require_table,
)
from .._runtime.jit import helper, kernel
from .._runtime.job import SLICE, Job, spans
from .._runtime.labels import recode
from .._runtime.results import Names, Result, Table, names_of
from .._runtime.simd import (
    LANES,
    bits,
    filled,
    first_bit,
    load,
    lowest,
    minimum,
    store,
)
from .seeds import add_square, seed_labels, squared_gaps

_SETTLED = 1e-5  # a start is judged once a pass gains less than this share of the sum of squares
_SEEDED_TOGETHER = 8  # starts on one thread, which each need 8 bytes more for each row
_JUMP_BUDGET = 1 << 18  # spent on moving single centres afresh, where a pass costs far less


@dataclass(frozen=True, eq=False, repr=False)
class KMeans(Result):
    """A partition of n rows with p columns into k clusters.

    Attributes
    ----------
    labels : ndarray of int64, shape (n,)
        Each row's cluster, from 0 by first appearance.
    centers : ndarray of shape (k, p)
        Each cluster's mean, by label.
    wss : float
        The sum of squared distances from the rows to their centres.
    cluster_wss : ndarray of shape (k,)
        Each cluster's part of that sum.
    n_iter : int
        The passes over the rows that the winning start took.
    row_names : tuple or None
        The index of the table, if it was a pandas DataFrame.
    column_names : tuple or None
        The names of its columns, if it was a data frame.
    """

    labels: IntArray
    centers: FloatArray
    wss: float
    cluster_wss: FloatArray
    n_iter: int
    row_names: Names | None = None
    column_names: Names | None = None

    def table(self) -> Table:
        k, d = self.centers.shape
        columns: dict[Any, Any] = {"size": np.bincount(self.labels), "wss": self.cluster_wss}
        for name, values in zip(self.column_names or range(d), self.centers.T):
            while name in columns:
                name = f"mean {name}"
            columns[name] = values
        title = f"k-means: {k} clusters, within-cluster sum of squares {self.wss:.6g}"
        return Table(title, "cluster", range(k), columns)


class _Fit(NamedTuple):
    labels: Ints
    slack: Floats  # by point: how far centres can drift before it is worth looking at again
    centers: Floats  # as panels
    size: Floats
    joining: Floats  # by centre: size / (size + 1), and infinite in the padding


@helper
def _rounding(row: Floats) -> float:
    """The squared distance that rounding in the centres near a row can amount to."""
    squares = 0.0
    for value in row:
        squares += (1e-14 * value) * (1e-14 * value)
    return squares


@helper
def _measure(rows: Floats, i: int, centers: Floats, out: Floats) -> None:
    """A point's squared distance to each centre. Three panels at once keep the units busy."""
    whole = len(centers) - len(centers) % 3
    for panel in range(0, whole, 3):
        a = b = c = filled(load(out, 0), 0.0)
        for k in range(rows.shape[1]):
            a = add_square(a, rows, (i, centers, panel), k)
            b = add_square(b, rows, (i, centers, panel + 1), k)
            c = add_square(c, rows, (i, centers, panel + 2), k)
        store(out, panel * LANES, a)
        store(out, (panel + 1) * LANES, b)
        store(out, (panel + 2) * LANES, c)
    for panel in range(whole, len(centers)):
        store(out, panel * LANES, squared_gaps(rows, (i, centers, panel)))


@kernel
def _move_points(rows: Floats, fit: _Fit, drift: Floats, costs: Floats, span: Any) -> float:
    """One pass of Hartigan's moves. Returns by how much the sum of squares fell."""
    gain = 0.0
    for i in range(span[0], span[1]):
        own = fit.labels[i]
        fit.slack[i] -= drift[own]
        if fit.slack[i] > 0 or fit.size[own] == 1:
            continue
        _measure(rows, i, fit.centers, costs)
        leaving, costs[own] = costs[own] * fit.size[own] / (fit.size[own] - 1), math.inf
        other, best = own, math.inf
        for c in range(0, len(costs), LANES):
            values = minimum(load(costs, c) * load(fit.joining, c), math.inf)
            if lowest(values) < best:
                best = lowest(values)
                other = c + first_bit(bits(values == best))
        fit.slack[i] = abs(math.sqrt(best) - math.sqrt(leaving))
        if best < leaving and best < leaving * (1 - 1e-12) - _rounding(rows[i]):
            gain += leaving - best
            fit.labels[i] = other
            for cluster, change in ((own, -1.0), (other, 1.0)):
                fit.size[cluster] += change
                fit.joining[cluster] = fit.size[cluster] / (fit.size[cluster] + 1)
                centre, step = fit.centers[cluster // LANES], change / fit.size[cluster]
                for k in range(len(centre)):
                    centre[k, cluster % LANES] += (rows[i, k] - centre[k, cluster % LANES]) * step
    return gain


@kernel
def _summarise(
    rows: Floats, labels: Ints, first: Floats, offset: Floats, size: Floats, wss: Floats
) -> None:
    # Measured from its first row, a cluster's centre is precise however far out it lies.
    for i in range(len(rows)):
        size[labels[i]] += 1
        origin, centre, share = first[labels[i]], offset[labels[i]], 1 / size[labels[i]]
        squares = 0.0
        for k in range(len(centre)):
            origin[k] = rows[i, k] if share == 1 else origin[k]
            gap = rows[i, k] - origin[k] - centre[k]
            centre[k] += gap * share
            squares += gap * gap
        wss[labels[i]] += squares * (1 - share)


def summarise(rows: Floats, labels: Ints, k: int) -> tuple[Floats, Floats, Floats]:
    """The centre, size and sum of squares of each cluster, by Welford's updates."""
    (first, offset), size, wss = np.zeros((2, k, rows.shape[1])), np.zeros(k), np.zeros(k)
    _summarise(rows, labels, first, offset, size, wss)
    return first + offset, size, wss


def _refine(rows: Floats, labels: Ints, k: int, tolerance: float, job: Job) -> tuple[float, int]:
    """Improve `labels` in place. Returns the sum of squares and the number of passes."""
    centers, size, cluster_wss = summarise(rows, labels, k)
    if not size.all():
        return math.inf, 0
    panels, wss, passes = pack(centers), cluster_wss.sum(), 0
    joining = np.full(len(panels) * LANES, math.inf)
    joining[:k] = size / (size + 1)
    fit, costs = _Fit(labels, np.zeros(len(rows)), panels, size, joining), np.empty_like(joining)
    drift, complete = np.zeros(len(costs)), True
    while True:
        before, gain, passes = panels.copy(), 0.0, passes + 1
        for span in spans(len(rows), 4 * SLICE // panels.size):
            job.check()
            gain += _move_points(rows, fit, drift, costs, span)
        wss -= gain
        if gain <= tolerance * abs(wss) and (complete or tolerance):
            return wss, passes
        # Skipping points is a guess, since centres move during a pass. So the last pass skips none.
        complete = gain == 0
        moved = np.sqrt(((panels - before) ** 2).sum(axis=1)).ravel()
        drift[:] = 0.5 * (moved + moved.max())
        if complete:
            fit.slack[:] = 0.0


def independent_streams(rng: Any, count: int) -> list[np.random.Generator]:
    """One generator for each task, so that results do not depend on which thread takes it."""
    return [
        np.random.default_rng(seed)
        for seed in np.random.default_rng(rng).integers(2**63, size=count)
    ]


def best_labels(rows: Floats, k: int, n_init: int, rng: Any, job: Job) -> tuple[Ints, int]:
    """The best partition found for centred rows, and the passes that it took."""
    tolerance = _SETTLED if len(rows) > 5000 else 0.0

    def refine(labels: Ints) -> tuple[float, int, Ints]:
        return *_refine(rows, labels, k, tolerance, job), labels

    *streams, last = independent_streams(rng, n_init + 1)
    threads = rows.size * k > 1 << 16
    together = min(-(-n_init // job.workers), _SEEDED_TOGETHER) if threads else n_init
    groups = [streams[slice(*span)] for span in spans(n_init, together)]
    seeded = job.map("seeding", lambda group: seed_labels(rows, k, group, job), groups, threads)
    starts = job.map("k-means", refine, [start for group in seeded for start in group], threads)
    wss, passes, labels = min(starts, key=lambda start: start[0])
    for jump in range(min(2 * k, _JUMP_BUDGET // (rows.size * k)) if k > 1 else 0):
        kept = np.delete(summarise(rows, labels, k)[0], jump % k, axis=0)
        trial = refine(seed_labels(rows, k, [last], job, kept)[0])
        if trial[0] < wss:
            wss, passes, labels = trial
    if tolerance:
        passes += _refine(rows, labels, k, 0.0, job)[1]
    return recode(labels)[0], passes


def centre_rows(X: Any) -> tuple[Floats, Floats, int]:
    """Checked rows, less a typical row and divided by 2 ** exponent; that row; that exponent."""
    table = as_floats(X, "X")
    require_table(table, "X", 1)
    table = without_underflow(table)
    rows, exponent = rescale(table, extent_of(table), 2)
    origin = harmless_origin(rows, typical_row(rows))
    # Rescaling sets a constant column to 0, so the origin in the table's units is found anew.
    shifted = (origin != 0) | ~rows.any(axis=0) if exponent else origin != 0
    return read_only(rows - origin), typical_row(table) * shifted, exponent


def kmeans(
    X: ArrayLike,
    k: int,
    *,
    n_init: int = 10,
    rng: int | np.random.Generator | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> KMeans:
    """Partition rows into k clusters with a low within-cluster sum of squares.

    No single row of the result can move to another cluster and lower that sum.

    Parameters
    ----------
    X : array-like of shape (n, p)
        One observation in each row.
    k : int
        The number of clusters, from 1 to the number of distinct rows.
    n_init : int
        The number of random starts. The best is kept; on small tables, single centres of it are
        then drawn afresh while a fixed budget lasts.
    rng : int or numpy.random.Generator, optional
        A seed or a generator, for a repeatable result.
    workers : int, optional
        The number of threads; by default, all that the process may use. The result does not depend
        on it.
    progress : bool
        Show a progress bar. This needs tqdm.

    Returns
    -------
    KMeans
        The `labels`, the `centers` and the sum of squares `wss`.

    Examples
    --------
    >>> kmeans([[0], [1], [10], [12]], 2, rng=0).centers.tolist()
    [[0.5], [11.0]]
    """
    rows, origin, exponent = centre_rows(X)
    k, n_init = as_count(k, "k", 1, len(rows)), as_count(n_init, "n_init", 1)
    labels, passes = best_labels(rows, k, n_init, rng, Job(workers, progress))
    centers, _, wss = summarise(rows, labels, k)
    restore(wss, 2 * max(exponent, 0))
    wss = np.ldexp(wss, 2 * min(exponent, 0))  # it may round to 0 without harm to the clusters
    centers = np.ldexp(centers, exponent) + origin
    return KMeans(labels, centers, float(wss.sum()), wss, passes, *names_of(X))
