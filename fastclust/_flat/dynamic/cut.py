"""`dynamic_cut`."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from ..._distance.inputs import as_input
from ..._distance.metrics import MetricLike, MetricParams, Missing
from ..._distance.source import Source
from ..._runtime.arrays import Floats, IntArray, as_count
from ..._runtime.job import Job
from ..._tree.cophenetic import matching_source
from ..._tree.tree import Tree, as_tree
from ..sizes import largest_first
from .assign import assign_strays
from .branches import NONE, Limits, find_branches

# For each deep_split: the greatest scatter of a core, as a share of the way from floor to ceiling.
_SCATTER = 0.64, 0.73, 0.82, 0.91, 0.95


def _limits(heights: Floats, min_size: int, deep_split: float) -> Limits:
    floor = heights[max(round(len(heights) * 0.05), 1) - 1]
    ceiling = 0.99 * (heights[-1] - floor) + floor
    share = float(np.interp(deep_split, range(len(_SCATTER)), _SCATTER))
    span = ceiling - floor
    return Limits(min_size, floor + share * span, (1 - share) * 3 / 4 * span, floor, ceiling)


def _require_same_distances(source: Source, tree: Tree) -> None:
    """The cut compares heights with distances, and two leaves merge at theirs under any linkage."""
    rows = np.flatnonzero((np.maximum(tree.left, tree.right) < tree.n) & (tree.height > 0))[-99:]
    heights, distances = tree.height[rows], source.pairs(tree.left[rows], tree.right[rows])
    if 2 * np.count_nonzero(np.abs(heights - distances) > 0.05 * heights) > len(rows):
        raise ValueError(
            "Z was not built from these distances: its leaves merge at other heights. Give "
            "dynamic_cut the same y and metric as the tree."
        )


def dynamic_cut(
    Z: ArrayLike,
    y: ArrayLike,
    metric: MetricLike = "euclidean",
    *,
    min_size: int = 20,
    deep_split: float = 1,
    pam: bool = True,
    metric_params: MetricParams = None,
    missing: Missing = "raise",
    absent: float | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> IntArray:
    """Find clusters by the shapes of a tree's branches, where no one height would part them.

    The labels are those of R's `dynamicTreeCut::cutreeDynamic(method="hybrid")`, after Langfelder,
    Zhang and Horvath (2008). No distance matrix is stored.

    Parameters
    ----------
    Z : array-like
        A linkage matrix with its heights in order, usually from average linkage.
    y, metric, metric_params, missing, absent
        What the tree was built from, as for `linkage`.
    min_size : int
        The fewest rows in a cluster.
    deep_split : float
        From 0 to 4. Higher values give more and smaller clusters.
    pam : bool
        Whether a row that is in no cluster then joins the nearest on its own branch, if that is
        near enough.
    workers : int, optional
        Threads to use; by default, all that the process may use. The result does not depend on it.
    progress : bool
        Show a tqdm bar.

    Returns
    -------
    ndarray of int64, shape (n,)
        Each row's cluster, from 1, largest first; 0 for a row that is in none.

    Examples
    --------
    >>> import fastclust
    >>> X = [[0], [1], [2], [3], [20], [22], [24], [90]]
    >>> dynamic_cut(fastclust.linkage(X, "average"), X, min_size=3).tolist()
    [1, 1, 1, 1, 2, 2, 2, 0]
    """
    tree, min_size, job = as_tree(Z), as_count(min_size, "min_size", 1), Job(workers, progress)
    if not (isinstance(deep_split, Real) and 0 <= float(deep_split) <= 4):
        raise ValueError(f"deep_split must be a number from 0 to 4, not {deep_split!r}.")
    if not np.isfinite(tree.height).all() or (np.diff(tree.height) < 0).any():
        raise ValueError(
            "The dynamic cut needs finite heights that never fall from one row of Z to the next. "
            "Centroid and median linkage do not give those; average linkage does."
        )
    array, metric = as_input(y, metric, metric_params, missing, absent)
    source = matching_source(tree, array, metric, job)
    tree = tree._replace(height=np.ldexp(tree.height, -source.exponent))
    _require_same_distances(source, tree)
    limits = _limits(tree.height, min(min_size, tree.n + 1), float(deep_split))
    found = find_branches(source, tree, limits, job)
    cluster = assign_strays(source, tree, found, limits.ceiling, job) if pam else found.cluster
    labels, assigned = np.zeros(tree.n, np.int64), cluster != NONE
    labels[assigned] = largest_first(cluster[assigned])[0] + 1
    return labels
