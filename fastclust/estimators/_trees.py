"""Building a tree from scikit-learn's arguments, and numbering its clusters in the same way."""

import heapq
import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from .._agglomerate.build import ordered_merges, source_for
from .._agglomerate.graph.connect import bridges, components
from .._agglomerate.merges import sort_by_height, to_linkage
from .._agglomerate.neighbors.spanning import prim_order
from .._agglomerate.plan import Ties
from .._agglomerate.rules import NEAREST, RECURRENCE, Method, as_method
from .._distance.inputs import as_input
from .._runtime.arrays import Floats, Ints
from .._runtime.job import Job
from .._tree.tree import Tree, lay_out

_ALIASES = {"l1": "cityblock", "l2": "euclidean", "nan_euclidean": "euclidean"}
# Under these, scikit-learn's single linkage comes from SciPy, and so has the lower child first.
_SORTED_SINGLE = "correlation", "cosine", "precomputed", "sqeuclidean", "yule"


def build(
    X: Floats,
    connectivity: Any,
    linkage: str,
    metric: Any,
    beta: float,
    ties: Ties,
    workers: Any = None,
    client: Any = None,
) -> tuple[Floats, int]:
    """The whole tree, with children in scikit-learn's order, and the graph's component count."""
    method, job = as_method(linkage, beta), Job(workers, client=client)
    if metric == "haversine":
        return _on_sphere(X, connectivity, linkage, beta, ties, workers, client)
    if callable(metric) and connectivity is None:  # there, a callable gives the whole matrix
        X, metric = metric(X), "precomputed"
    array, metric = as_input(X, _ALIASES.get(metric, metric) if isinstance(metric, str) else metric)
    if not method.suits(metric):
        raise ValueError(
            f"{metric} was provided as metric. {linkage.title()} can only work with euclidean "
            "distances."
        )
    if connectivity is not None:
        merges, parts = _along_graph(array, metric, method, connectivity, ties, job)
        return to_linkage(merges, keep_sides=True), parts
    merges, step = ordered_merges(source_for(method, array, metric, job), method, ties, job)
    keep_sides = method.definition == NEAREST and metric not in _SORTED_SINGLE
    if keep_sides and not step.scipy_ties:  # scikit-learn's sides come from Prim's order
        merges = sort_by_height(prim_order(merges, len(X)))
    return to_linkage(merges, keep_sides), 1


def _on_sphere(X: Floats, connectivity: Any, linkage: str, *options: Any) -> tuple[Floats, int]:
    """Chords order pairs as arcs do, which is all that single and complete linkage look at."""
    if X.shape[1] != 2 or linkage not in ("single", "complete"):
        raise ValueError("haversine needs 2 columns, and single or complete linkage.")
    sine, cosine = np.sin(X.T, dtype=float), np.cos(X.T, dtype=float)
    unit = np.column_stack((cosine[0] * cosine[1], cosine[0] * sine[1], sine[0]))
    Z, parts = build(unit, connectivity, linkage, "euclidean", *options)
    Z[:, 2] = 2 * np.arcsin(np.minimum(Z[:, 2] / 2, 1.0))
    return Z, parts


def _along_graph(
    array: Floats, metric: Any, method: Method, connectivity: Any, ties: Ties, job: Job
) -> tuple[Floats, int]:
    n = len(array)
    if (
        method.definition == RECURRENCE
        or method.as_squares
        or (method.geometric and metric == "precomputed")
    ):
        raise ValueError(
            "With connectivity, ward, centroid and median need observations; ward.D and flexible "
            "are undefined."
        )
    graph = sparse.csr_array(check_array(connectivity, accept_sparse=True, dtype=np.float64))
    if graph.shape != (n, n):
        raise ValueError(
            f"Wrong shape for connectivity matrix: {graph.shape} when X is {array.shape}"
        )
    edges = np.column_stack(sparse.triu(graph + graph.T, 1).nonzero()).astype(np.int64)
    source = source_for(method, array, metric, Job(job.workers))
    label = components(edges, n)
    if (parts := int(label.max()) + 1) > 1:
        warnings.warn(
            f"the number of connected components of the connectivity matrix is {parts} > 1. "
            "Joining every two of them at their closest pair.",
            stacklevel=2,
        )
        edges = np.concatenate((edges, np.sort(bridges(source, label, job), axis=1)))
    return ordered_merges(source, method, ties, job, edges)[0], parts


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
