"""`linkage` and the other public ways to build an agglomerative tree."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._distance.inputs import as_input, as_rows, count_items
from .._distance.metrics import MetricLike, MetricParams, Missing, as_metric, canonical
from .._runtime.arrays import FloatArray, require_finite, require_table
from .._runtime.job import Job
from .build import build_tree, require_suited
from .plan import Ties
from .rules import MethodName, as_method
from .small import small_tree
from .weights import as_weights
lazy from .._tree.ordering import order_leaves, require_room_to_order


def linkage(
    y: ArrayLike,
    method: MethodName = "single",
    metric: MetricLike = "euclidean",
    optimal_ordering: bool = False,
    *,
    metric_params: MetricParams = None,
    missing: Missing = "raise",
    absent: float | None = None,
    sample_weight: ArrayLike | None = None,
    ties: Ties = "scipy",
    beta: float = -0.25,
    preserve_input: bool = True,
    workers: int | None = None,
    progress: bool = False,
    client: Any = None,
) -> FloatArray:
    """Cluster hierarchically, and return SciPy's linkage matrix.

    The tree is exact, and every height is accurate relative to itself.

    Parameters
    ----------
    y : array-like
        Observations: a table (n, d), a sparse matrix, or a column of vectors. Or distances:
        condensed, or with metric="precomputed" a square matrix, which may be sparse.
    method : str
        single, complete, average, weighted, centroid, median or ward; R's ward.D, ward.D2 (the same
        as ward) or mcquitty (the same as weighted); or Lance and Williams' flexible.
    metric : str or callable
        Any metric of `pdist`. Centroid, median and ward need Euclidean distance.
    optimal_ordering : bool
        Flip branches so that neighbouring leaves are as close as possible.
    metric_params : dict, optional
        The metric's arguments, as `pdist` takes them.
    missing : {"raise", "pairwise"}
        With "pairwise", two rows are compared on the columns that both have, as in R.
    absent : float, optional
        For sparse distances, the distance of every pair that is not stored, which must be at least
        the greatest that is. A stored 0 is a distance. Ties may then fall in any order.
    sample_weight : array-like, shape (n,), optional
        A row of weight 3 acts as three equal rows. Weights are positive, and need not be whole. Z
        still has one leaf for each row, and counts rows.
    ties : {"scipy", "any"}
        "scipy" breaks ties as SciPy does on x86-64, up to 20,000 rows; on tied data that can take
        quadratic memory. "any" gives some exact tree, and needs no more memory for ties.
    beta : float
        For flexible linkage, from -1 to below 1. Lower values make clusters more compact.
    preserve_input : bool
        Accepted for fastcluster's callers. The input is never modified.
    workers : int, optional
        Threads to use; by default, all that the process may use. The result does not depend on it.
    progress : bool
        Show a tqdm bar.
    client : dask.distributed.Client, optional
        Send the passes over all pairs to this cluster.

    Returns
    -------
    Z : ndarray, shape (n - 1, 4)
        Row i joins clusters Z[i, 0] and Z[i, 1] at height Z[i, 2] into cluster n + i, which has
        Z[i, 3] members.

    Examples
    --------
    >>> linkage([[0], [1], [5]], "average").tolist()
    [[0.0, 1.0, 1.0, 2.0], [2.0, 3.0, 4.5, 3.0]]
    """
    record = as_method(method, beta)
    plain = metric_params is None and absent is None and sample_weight is None and client is None
    usual = missing == "raise" and ties in ("scipy", "any") and not optimal_ordering
    if plain and usual and (Z := small_tree(y, metric, record, workers, progress)) is not None:
        return Z
    array, metric = as_input(y, metric, metric_params, missing, absent, not optimal_ordering)
    require_suited(method, record, metric)
    job, weights = Job(workers, progress, client), None
    if sample_weight is not None:
        weights = as_weights(sample_weight, y, count_items(array), record)
    if not optimal_ordering:
        return build_tree(array, metric, record, job, ties, weights)
    require_room_to_order(count_items(array), metric)  # it needs more than the tree does
    return order_leaves(build_tree(array, metric, record, job, ties, weights), array, metric, job)


def linkage_vector(
    X: ArrayLike,
    method: MethodName = "single",
    metric: MetricLike = "euclidean",
    extraarg: ArrayLike | None = None,
    *,
    missing: Missing = "raise",
    workers: int | None = None,
    progress: bool = False,
) -> FloatArray:
    """Cluster observations with fastcluster's arguments, as `linkage` does with ties="any".

    Parameters
    ----------
    X : array-like, shape (n, d)
        Observations. One row gives an empty tree.
    method, metric, missing
        As for `linkage`.
    extraarg : optional
        `p` for minkowski, `V` for seuclidean, or `VI` for mahalanobis.
    workers : int, optional
        Threads to use; by default, all that the process may use. The result does not depend on it.
    progress : bool
        Show a tqdm bar.

    Returns
    -------
    ndarray, shape (n - 1, 4)
        The linkage matrix.

    Examples
    --------
    >>> linkage_vector([[0, 0], [3, 4]], metric="minkowski", extraarg=1).tolist()
    [[0.0, 1.0, 7.0, 2.0]]
    """
    record, params = as_method(method), None
    if extraarg is not None:
        if (argument := as_metric(metric).extraarg) is None:
            raise ValueError(f"The {canonical(metric)} metric takes no extraarg.")
        params = {argument: extraarg}
    plain = params is None and missing == "raise" and getattr(X, "ndim", 0) == 2
    if plain and (Z := small_tree(X, metric, record, workers, progress)) is not None:
        return Z
    array, metric = as_rows(X, metric, params, missing)
    require_table(array, "X", 1)
    require_suited(method, record, metric)
    job = Job(workers, progress)
    if len(array) == 1:
        if isinstance(array, np.ndarray) and not getattr(metric, "pairwise", False):
            require_finite(array, "X")
        return np.empty((0, 4))
    return build_tree(*as_input(array, metric), record, job, "any")


def hclust(
    d: ArrayLike,
    method: MethodName = "complete",
    *,
    workers: int | None = None,
    progress: bool = False,
) -> FloatArray:
    """Cluster distances as R's `hclust` does.

    This differs from `linkage` only for centroid and median, whose formulas R applies to the
    distances as given, where SciPy squares them first.

    Parameters
    ----------
    d : array-like
        Distances, condensed or square.
    method : str
        As for `linkage`.
    workers : int, optional
        Threads to use; by default, all that the process may use. The result does not depend on it.
    progress : bool
        Show a tqdm bar.

    Returns
    -------
    ndarray, shape (n - 1, 4)
        The linkage matrix.

    Examples
    --------
    >>> hclust([4, 9, 9], "median")[:, 2].round(2).tolist()
    [4.0, 8.0]
    """
    record = as_method(method).as_in_r()
    return build_tree(*as_input(d, "precomputed"), record, Job(workers, progress))
