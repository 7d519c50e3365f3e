"""`linkage` and the other public ways to build an agglomerative tree."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._distance.inputs import as_distances, as_input, count_items
from .._distance.metrics import by_column_name, canonical, takes_categories
from .._runtime.arrays import Floats, Ints, as_floats, require_finite, require_table
from .._runtime.job import Job
from .choose import build_tree, ordered_merges
from .merges import to_linkage
from .rules import CENTROID, MEDIAN, Method, as_method

Metric = str | Callable[..., float]


def linkage(
    y: Any,
    method: str = "single",
    metric: Metric = "euclidean",
    optimal_ordering: bool = False,
    *,
    preserve_input: bool = True,
    workers: int | None = None,
    progress: bool = False,
    client: Any = None,
) -> Floats:
    """Cluster hierarchically, and return SciPy's linkage matrix.

    The tree is exact, and every height is accurate relative to itself. On x86-64, ties too break
    as in SciPy up to 20,000 rows.

    Parameters
    ----------
    y : array-like
        Observations (n, d), condensed distances, or a square matrix with metric="precomputed".
    method : str
        single, complete, average, weighted, centroid, median or ward; or R's ward.D, ward.D2
        (the same as ward) or mcquitty (the same as weighted).
    metric : str or callable
        Any metric of `pdist`. Centroid, median and ward need Euclidean distance.
    optimal_ordering : bool
        Flip branches so that neighbouring leaves are as close as possible.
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
    rule = as_method(method)
    array, metric = as_input(y, metric)
    _require_euclidean(method, rule, metric)
    job = Job(workers, progress, client)
    if not optimal_ordering:
        return build_tree(array, metric, rule, job)
    from .._tree.ordering import order_leaves, require_room_to_order

    require_room_to_order(count_items(array), metric)  # it needs more than the tree does
    return order_leaves(build_tree(array, metric, rule, job), array, metric, job)


def _require_euclidean(name: str, method: Method, metric: Metric) -> None:
    if method.geometric and metric not in ("euclidean", "precomputed"):
        raise ValueError(
            f"`method={name}` requires the distance metric to be Euclidean. To apply its formula "
            "to other distances anyway, pass pdist(X, metric)."
        )


def linkage_vector(
    X: Any,
    method: str = "single",
    metric: Metric = "euclidean",
    extraarg: Any = None,
    *,
    workers: int | None = None,
    progress: bool = False,
) -> Floats:
    """Cluster observations, with fastcluster's arguments.

    The tree is exact, but ties may be broken otherwise than by SciPy, so that tied data too runs
    without a distance matrix. `extraarg` is `p` for minkowski, `V` for seuclidean, or `VI` for
    mahalanobis. One row gives an empty tree. The other arguments are those of `linkage`.
    """
    rule = as_method(method)
    metric = canonical(metric)
    array = _as_rows(X, metric)
    require_table(array, "X", 1)
    _require_euclidean(method, rule, metric)
    options = {}
    if extraarg is not None:
        argument = {"minkowski": "p", "seuclidean": "V", "mahalanobis": "VI"}.get(str(metric))
        if argument is None:
            raise ValueError(f"The {metric} metric takes no extraarg.")
        options[argument] = extraarg
    job, options = Job(workers, progress), by_column_name(options, X)
    if len(array) == 1:
        require_finite(array, "X")
        return np.empty((0, 4))
    array, metric = as_input(array, metric)
    return to_linkage(ordered_merges(array, metric, rule, job, options, scipy_ties=False))


def _as_rows(X: Any, metric: Metric) -> Floats:
    X = as_distances(X) if metric == "precomputed" else X
    return as_floats(X, "X", categories=takes_categories(metric))


def hclust(
    d: Any, method: str = "complete", *, workers: int | None = None, progress: bool = False
) -> Floats:
    """Cluster distances, condensed or square, as R's `hclust` does.

    This differs from `linkage` only for centroid and median, whose formulas R applies to the
    distances as given, where SciPy squares them first.
    """
    rule = as_method(method)
    if rule.rule in (CENTROID, MEDIAN):
        rule = rule._replace(rooted=True)
    return build_tree(*as_input(d, "precomputed"), rule, Job(workers, progress))


def single(y: Any) -> Floats:
    """`linkage(y, "single")`: clusters are as far apart as their nearest members."""
    return linkage(y, "single")


def complete(y: Any) -> Floats:
    """`linkage(y, "complete")`: clusters are as far apart as their farthest members."""
    return linkage(y, "complete")


def average(y: Any) -> Floats:
    """`linkage(y, "average")`: the mean distance between members (UPGMA)."""
    return linkage(y, "average")


def weighted(y: Any) -> Floats:
    """`linkage(y, "weighted")`: the mean of the two merged clusters' distances (WPGMA)."""
    return linkage(y, "weighted")


def centroid(y: Any) -> Floats:
    """`linkage(y, "centroid")`: the distance between centroids (UPGMC)."""
    return linkage(y, "centroid")


def median(y: Any) -> Floats:
    """`linkage(y, "median")`: the distance between midpoints of midpoints (WPGMC)."""
    return linkage(y, "median")


def ward(y: Any) -> Floats:
    """`linkage(y, "ward")`: each merge adds the least to the within-cluster sum of squares."""
    return linkage(y, "ward")


def fclusterdata(
    X: Any,
    t: float,
    criterion: str = "inconsistent",
    metric: Metric = "euclidean",
    depth: int = 2,
    method: str = "single",
    R: Any = None,
) -> Ints:
    """Cluster observations with `linkage`, then cut the tree with `fcluster`."""
    from .._tree.flat import fcluster

    rows = _as_rows(X, metric)
    if rows.ndim != 2:
        raise TypeError("The observation matrix X must be an n by m array.")
    require_table(rows, "X", 2)
    # As in SciPy, any method goes with any metric here.
    Z = build_tree(*as_input(rows, metric), as_method(method), Job())
    return fcluster(Z, t, criterion, depth, R)
