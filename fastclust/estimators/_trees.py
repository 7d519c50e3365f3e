"""Building a tree from scikit-learn's arguments, and numbering its clusters in the same way."""

import heapq
import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from .._agglomerate.build import ordered_merges, source_for
from .._agglomerate.graph.connect import MOST_JOINED, bridges, components
from .._agglomerate.merges import to_linkage
from .._agglomerate.neighbors.prim import prim_order
from .._agglomerate.plan import Ties
from .._agglomerate.rules import NEAREST, RECURRENCE, Method, as_method
from .._agglomerate.weights import Weights, as_weights
from .._distance.inputs import as_input, count_items
from .._runtime.arrays import Floats, Ints
from .._runtime.job import Job
from .._tree.tree import Tree, lay_out

ALIASES: dict[Any, str] = {"l1": "cityblock", "l2": "euclidean", "nan_euclidean": "euclidean"}
# Under these, scikit-learn's single linkage comes from SciPy, and so has the lower child first.
_SORTED_SINGLE = "correlation", "cosine", "precomputed", "sqeuclidean", "yule"


class Distances(NamedTuple):
    """The parameters that say how far apart rows are."""

    metric: Any
    params: Any
    missing: Any
    absent: Any


def build(
    X: Any,
    connectivity: Any,
    linkage: str,
    distances: Distances,
    sample_weight: Any,
    beta: float,
    ties: Ties,
    workers: Any = None,
    client: Any = None,
) -> tuple[Floats, int]:
    """The whole tree, with children in scikit-learn's order, and the graph's component count."""
    method, job = as_method(linkage, beta), Job(workers, client=client)
    metric, params, missing, absent = distances
    if callable(metric) and connectivity is None:  # there, a callable gives the whole matrix
        X, metric, params, missing = metric(X, **params or {}), "precomputed", None, "raise"
    if isinstance(metric, str):
        missing = "pairwise" if metric == "nan_euclidean" else missing
        metric = ALIASES.get(metric, metric)
    array, metric = as_input(X, metric, params, missing, absent)
    weights = as_weights(sample_weight, X, count_items(array), method)
    if not method.suits(metric):
        raise ValueError(
            f"{distances.metric} was provided as metric. {linkage.title()} can only work with "
            "euclidean distances."
        )
    if connectivity is not None:
        return _along_graph(array, metric, method, weights, connectivity, ties, job)
    source = source_for(method, array, metric, job, weights)
    merges, step = ordered_merges(source, method, ties, job, weights=weights)
    keep_sides = (
        method.definition == NEAREST and getattr(metric, "name", metric) not in _SORTED_SINGLE
    )
    if keep_sides and not step.scipy_ties:  # scikit-learn's sides come from Prim's order
        merges = prim_order(merges, source.n)
    return to_linkage(merges, keep_sides), 1


def _along_graph(
    array: Any,
    metric: Any,
    method: Method,
    weights: Weights | None,
    connectivity: Any,
    ties: Ties,
    job: Job,
) -> tuple[Floats, int]:
    n = len(array)
    if method.definition == RECURRENCE or method.as_squares:
        raise ValueError("With connectivity, ward.D and flexible are undefined.")
    graph = sparse.csr_array(check_array(connectivity, accept_sparse=True, dtype=np.float64))
    if graph.shape != (n, n):
        raise ValueError(f"Wrong shape for connectivity matrix: {graph.shape} when X has {n} rows")
    edges = np.column_stack(sparse.triu(graph + graph.T, 1).nonzero()).astype(np.int64)
    source = source_for(method, array, metric, Job(job.workers), weights)
    if method.geometric and source.geometry is None:
        raise ValueError(
            "With connectivity, ward, centroid and median need observations: dense, without gaps, "
            "and with no weights on their columns."
        )
    label = components(edges, n)
    if (parts := int(label.max()) + 1) > 1:
        warnings.warn(
            f"the number of connected components of the connectivity matrix is {parts} > 1. "
            + (
                "Joining every two of them at their closest pair."
                if parts <= MOST_JOINED
                else "Joining them along their minimum spanning tree."
            ),
            stacklevel=2,
        )
        edges = np.concatenate((edges, np.sort(bridges(source, label, job), axis=1)))
    merges, step = ordered_merges(source, method, ties, job, edges, weights=weights)
    return to_linkage(merges, keep_sides=step.engine == "graph"), parts


def flat_labels(tree: Tree, k: int, by_node: bool) -> Ints:
    """Undo the last k - 1 merges. Clusters are numbered by node, or by place in a heap of nodes."""
    n, heap = tree.n, [-(2 * tree.n - 2)]
    for row in range(n - 2, n - 1 - k, -1):
        heapq.heappush(heap, -int(tree.left[row]))
        heapq.heappushpop(heap, -int(tree.right[row]))
    nodes, layout = -np.array(heap), lay_out(tree)
    if by_node:
        nodes.sort()
    order = layout.first[nodes].argsort()
    return np.repeat(order, tree.size[nodes[order]])[layout.first[:n]]
