"""Silhouette widths (Rousseeuw 1987), for any number of partitions in one pass."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._distance.inputs import as_input, count_items, to_source
from .._distance.metrics import MetricLike, MetricParams, Missing
from .._distance.scale import without_underflow
from .._distance.source import Source
from .._runtime.arrays import FloatArray, Floats, Ints
from .._runtime.jit import kernel
from .._runtime.job import Job, Span
from .._runtime.labels import as_labels, for_rows, recode
from .._runtime.results import Names, Result, Table, row_names_of


@dataclass(frozen=True, eq=False, repr=False)
class Silhouette(Result):
    """What `silhouette` returns.

    Attributes
    ----------
    widths : ndarray
        Each row's silhouette width.
    neighbors : ndarray
        For each row, the label of the nearest cluster other than its own.
    mean : float
        The mean width.
    labels : ndarray
        Each row's label.
    row_names : tuple or None
        A frame's index.
    """

    widths: FloatArray
    neighbors: np.ndarray
    mean: float
    labels: np.ndarray
    row_names: Names | None = None

    def table(self) -> Table:
        columns = {"cluster": self.labels, "neighbor": self.neighbors, "width": self.widths}
        rows = self.row_names or range(len(self.widths))
        return Table(f"Silhouette widths: mean {self.mean:.4f}", "row", rows, columns)


class Cohesion(NamedTuple):
    """By partition and item: mean distances to its own cluster and the nearest other one."""

    own: Floats
    other: Floats
    neighbor: Ints

    def widths(self) -> Floats:
        with np.errstate(invalid="ignore"):  # a singleton's own mean is NaN, and its width 0
            return np.nan_to_num((self.other - self.own) / np.maximum(self.own, self.other))


class _Cells(NamedTuple):
    """Items that every partition keeps together form a cell, and are summed over only once."""

    source: Source
    order: Ints | None  # how to sort a row's columns by cell, if they are not sorted already
    bounds: Ints  # by cell: its first column
    of_row: Ints
    cluster: Ints  # by partition and cell
    size: Floats  # by partition and cluster


@kernel
def _compare(
    by_cell: Floats, cells: Ints, cluster: Ints, size: Floats, sums: Floats, out: Any
) -> None:
    for part in range(len(cluster)):
        for r in range(len(by_cell)):
            for c in range(len(sums)):
                sums[c] = 0.0
            for cell in range(cluster.shape[1]):
                sums[cluster[part, cell]] += by_cell[r, cell]
            own, nearest, best = cluster[part, cells[r]], 0, math.inf
            for c in range(len(sums)):
                if c != own and sums[c] / size[part, c] < best:
                    nearest, best = c, sums[c] / size[part, c]
            out.own[part, r] = sums[own] / (size[part, own] - 1)
            out.other[part, r], out.neighbor[part, r] = best, nearest


def _strip(cells: _Cells, rows: Span, job: Job) -> Cohesion:
    distances = cells.source.whole_rows(rows)
    if cells.order is not None:
        distances = distances.take(cells.order, axis=1)
    shape = len(cells.cluster), len(distances)
    out = Cohesion(np.empty(shape), np.empty(shape), np.empty(shape, np.int64))
    by_cell, sums = np.add.reduceat(distances, cells.bounds, axis=1), np.empty(cells.size.shape[1])
    _compare(by_cell, cells.of_row[rows[0] : rows[1]], cells.cluster, cells.size, sums, out)
    return out


def cohesion(source: Source, partitions: Ints, job: Job) -> Cohesion:
    """`partitions` has one row of codes from 0 for each partition."""
    cell = np.zeros(source.n, np.int64)
    for codes in partitions:
        cell, first = recode(cell * source.n + codes)
    order = cell.argsort(kind="stable")
    bounds = cell[order].searchsorted(np.arange(len(first)))
    size = np.array([np.bincount(codes, minlength=partitions.max() + 1) for codes in partitions])
    shared = np.ascontiguousarray(partitions[:, first]), size.astype(np.float64)
    source, numbers = source.renumber(order)
    of_row, back = np.empty((2, source.n), np.int64)
    of_row[numbers], back[order] = cell[order], numbers
    in_order = (np.diff(numbers) > 0).all()
    cells = _Cells(source, None if in_order else numbers, bounds, of_row, *shared)
    parts = job.fan_out("silhouettes", _strip, cells, source.strips())
    return Cohesion(*(np.concatenate(field, axis=1)[:, back] for field in zip(*parts)))


def silhouette(
    y: ArrayLike,
    labels: ArrayLike,
    metric: MetricLike = "euclidean",
    *,
    metric_params: MetricParams = None,
    missing: Missing = "raise",
    absent: float | None = None,
    workers: int | None = None,
    progress: bool = False,
    client: Any = None,
) -> Silhouette:
    """How much nearer each row is to its own cluster than to the next, from -1 to 1.

    A row alone in its cluster has width 0. No distance matrix is stored.

    Parameters
    ----------
    y : array-like
        Observations or distances, as for `linkage`.
    labels : array-like
        Each row's cluster. A Series with a frame's row names in another order is matched by name.
    metric : str or callable
        Any metric of `pdist`, or "precomputed".
    metric_params, missing, absent
        As for `linkage`.
    workers : int, optional
        Threads to use; by default, all that the process may use. The result does not depend on it.
    progress : bool
        Show a tqdm bar.
    client : dask.distributed.Client, optional
        Send the passes over all pairs to this cluster.

    Returns
    -------
    Silhouette
        The widths, their mean, and each row's neighbouring cluster.

    Examples
    --------
    >>> silhouette([[0], [1], [5]], ["a", "a", "b"]).widths.tolist()
    [0.8, 0.75, 0.0]
    """
    array, metric = as_input(y, metric, metric_params, missing, absent)
    job = Job(workers, progress, client)
    labels = for_rows(row_names_of(y), labels)
    codes, first = recode(labels)
    if len(codes) != (n := count_items(array)):
        raise ValueError(f"There are {len(codes)} labels for {n} rows.")
    if len(first) < 2:
        raise ValueError("A silhouette needs at least 2 clusters, but labels has only one.")
    if metric == "euclidean" and isinstance(array, np.ndarray):
        array = without_underflow(array)
    found = cohesion(to_source(array, metric, job), codes[None], job)
    widths, given = found.widths()[0], as_labels(labels).copy()
    neighbors = given[first[found.neighbor[0]]]
    return Silhouette(widths, neighbors, float(widths.mean()), given, row_names_of(y))
