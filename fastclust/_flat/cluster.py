"""`cluster` and its result."""

import functools
import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._agglomerate.build import require_suited
from .._agglomerate.merges import number_joined
from .._agglomerate.plan import Ties
from .._agglomerate.rules import MethodName, as_method
from .._agglomerate.stop import Stop
from .._agglomerate.weights import as_weights
from .._distance.inputs import as_input, count_items
from .._distance.metrics import MetricLike, MetricParams, Missing, as_metric
from .._runtime.arrays import FloatArray, IntArray, as_count
from .._runtime.job import Job
from .._runtime.labels import with_columns
from .._runtime.results import Names, Result, Table, names_of
from .medoids import find_medoids
from .new_rows import as_new_rows
from .predict import nearest_clusters
from .rows import Rows
from .sizes import largest_first
from .split import merges_below


@dataclass(frozen=True, eq=False, repr=False)
class Clustering(Result):
    """Flat clusters of n rows.

    It refers to the input and holds no copy, so leave that unchanged while you need `medoids` or
    `predict`.

    Attributes
    ----------
    labels : ndarray of int64, shape (n,)
        Each row's cluster, from 0, largest first; of equal sizes, the one whose first row comes
        first. Rows of clusters under `min_size` have -1.
    sizes : ndarray
        Each cluster's number of rows, or the sum of their weights.
    threshold : float or None
        The height of the cut, if that was given.
    row_names : tuple or None
        The index of the table, if it was a pandas DataFrame.
    column_names : tuple or None
        The names of its columns, if it was a data frame.
    """

    labels: IntArray
    sizes: IntArray | FloatArray
    threshold: float | None
    row_names: Names | None
    column_names: Names | None
    _rows: Rows
    _merges: FloatArray
    _workers: int | None

    @functools.cached_property
    def medoids(self) -> IntArray:
        """For each cluster, the row of least summed distance to the rest; the first if some tie."""
        return find_medoids(self._rows, self.labels, len(self.sizes), Job(self._workers))

    def predict(self, X: ArrayLike, *, progress: bool = False) -> IntArray:
        """Find the cluster that each new row is nearest to, under the same linkage.

        No new row changes a cluster. Clusters under `min_size` play no part.

        Parameters
        ----------
        X : array-like, shape (m, d)
            Observations with the same columns; a frame's are matched by name. If distances were
            clustered, the distances from each new item to the n fitted ones.
        progress : bool
            Show a tqdm bar.

        Returns
        -------
        ndarray of int64, shape (m,)
            Labels; -1 where the nearest cluster is beyond `threshold`. Any of a tie may win.

        Examples
        --------
        >>> groups = cluster([[0], [1], [2], [9], [10]], threshold=3, method="average")
        >>> groups.predict([[8], [1.5], [50]]).tolist()
        [1, 0, -1]
        """
        rows = self._rows
        new = as_new_rows(
            rows, with_columns(X, self.row_names if rows.stored else self.column_names)
        )
        if not len(new):
            return np.empty(0, np.int64)
        within = math.inf if self.threshold is None else self.threshold
        job = Job(self._workers, progress)
        return nearest_clusters(rows, self.labels, self._merges, new, within, job)

    def table(self) -> Table:
        """The size of each cluster.

        Returns
        -------
        Table
            One row for each cluster.

        Examples
        --------
        >>> cluster([[0], [1], [9]], k=2).table().columns["size"].tolist()
        [2, 1]
        """
        title = f"{len(self.sizes):,} clusters of {len(self.labels):,} rows"
        if left := np.count_nonzero(self.labels < 0):
            title += f", of which {left:,} are in none"
        return Table(title, "cluster", range(len(self.sizes)), {"size": self.sizes})


def cluster(
    y: ArrayLike,
    *,
    k: int | None = None,
    threshold: float | None = None,
    method: MethodName | None = None,
    metric: MetricLike = "euclidean",
    min_size: int = 1,
    metric_params: MetricParams = None,
    missing: Missing = "raise",
    absent: float | None = None,
    sample_weight: ArrayLike | None = None,
    ties: Ties = "any",
    beta: float = -0.25,
    workers: int | None = None,
    progress: bool = False,
    client: Any = None,
) -> Clustering:
    """Cluster hierarchically as far as a cut, and return the flat clusters.

    They are those of `cutree(Z, k)` or `cutree(Z, h=threshold)` for an exact tree Z. Where
    distances tie, that need not be the tree that `linkage` gives. A low threshold takes far less
    time and memory than the tree.

    Parameters
    ----------
    y : array-like
        As for `linkage`. A float32 or float16 array may be memory-mapped.
    k : int, optional
        The number of clusters, before any are dropped for their size.
    threshold : float, optional
        Make the merges at this height or below. Give either this or `k`.
    method : str, optional
        As for `linkage`. By default ward under Euclidean distance, and otherwise average.
    metric : str or callable
        As for `linkage`.
    min_size : int
        Rows of smaller clusters get the label -1.
    metric_params, missing, absent, sample_weight
        As for `linkage`. Weights count in sizes, `min_size` and medoids as repeated rows would.
    ties, beta, workers, progress, client
        As for `linkage`. With ties="scipy", up to 20,000 rows, the whole tree is built.

    Returns
    -------
    Clustering
        With `labels`, `sizes`, `medoids` and `predict`.

    Examples
    --------
    >>> groups = cluster([[9], [0], [1], [2], [10], [30]], threshold=3, min_size=2)
    >>> groups.labels.tolist(), groups.sizes.tolist(), groups.medoids.tolist()
    ([1, 0, 0, 0, 1, -1], [3, 2], [2, 0])
    """
    if (k is None) == (threshold is None):
        raise ValueError("Give either k or threshold.")
    if k is None and not (isinstance(threshold, Real) and float(threshold) >= 0):
        raise ValueError(f"threshold must be a number, at least 0, not {threshold!r}.")
    min_size, job = as_count(min_size, "min_size", 1), Job(workers, progress, client)
    array, metric = as_input(y, metric, metric_params, missing, absent, in_place=True)
    if method is None:
        method = "ward" if as_metric(metric).euclidean else "average"
    record = as_method(method, beta)
    rows = Rows(array, metric, record, as_weights(sample_weight, y, count_items(array), record))
    require_suited(method, rows.method, metric)
    if threshold is None:
        stop = Stop(merges=rows.n - as_count(k, "k", 1, rows.n))
    else:
        stop = Stop(threshold := float(threshold))
    merges = merges_below(rows, stop, ties, job)
    weights = rows.weights.values if rows.weights else None
    labels, sizes = largest_first(number_joined(merges, rows.n), weights, min_size)
    return Clustering(labels, sizes, threshold, *names_of(y), rows, merges, workers)
