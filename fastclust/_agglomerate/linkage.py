"""`linkage` and the other public ways to build an agglomerative tree."""

from collections.abc import Callable
from typing import Any

from .._distance.inputs import as_input
from .._distance.metrics import canonical
from .._runtime.arrays import Floats, Ints, as_floats, require_table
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

    Up to 20,000 rows the tree is SciPy's, ties included. Above that it is still exact, but may
    break ties differently.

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
    Z = build_tree(array, metric, rule, job)
    if optimal_ordering:
        from .._tree.ordering import order_leaves

        return order_leaves(Z, array, metric, job)
    return Z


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
    mahalanobis. The other arguments are those of `linkage`.
    """
    rule = as_method(method)
    rows = as_floats(X, "X")
    require_table(rows, "X", 2)
    array, metric = as_input(rows, metric)
    _require_euclidean(method, rule, metric)
    options = {}
    if extraarg is not None:
        argument = {"minkowski": "p", "seuclidean": "V", "mahalanobis": "VI"}.get(str(metric))
        if argument is None:
            raise ValueError(f"The {metric} metric takes no extraarg.")
        options[argument] = extraarg
    job = Job(workers, progress)
    return to_linkage(ordered_merges(array, metric, rule, job, options, scipy_ties=False))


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

    rows = as_floats(X, "X")
    if rows.ndim != 2:
        raise TypeError("The observation matrix X must be an n by m array.")
    require_table(rows, "X", 2)
    # As in SciPy, any method goes with any metric here.
    Z = build_tree(rows, canonical(metric), as_method(method), Job())
    return fcluster(Z, t, criterion, depth, R)
