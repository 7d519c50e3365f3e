"""Optimal leaf ordering (Bar-Joseph, Gifford and Jaakkola 2001).

With leaves in tree order, cost[u, w] is the least length of a path through all leaves of their
common ancestor that starts at u and ends at w. A node's block of it is two min-plus products, and
replaces the block of distances that it is made from.
"""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._distance.inputs import as_input
from .._distance.metrics import MetricLike, MetricParams, Missing
from .._distance.views import View, distance
from .._runtime.arrays import FloatArray, Floats, Ints
from .._runtime.jit import helper, kernel
from .._runtime.job import SLICE, Job, Span, spans
from .._runtime.memory import require_memory
from .._runtime.simd import LANES, filled, load, minimum, store, window
from .cophenetic import matching_source
from .tree import Layout, Tree, as_tree, flip, lay_out, pair_counts, to_matrix

_ROWS = 32  # rows of a block that are solved together
_DEPTH = 128  # terms of a product taken at a time, so that they stay in cache


@helper
def _halves(tree: Tree, layout: Layout, node: int) -> tuple[int, int, int]:
    """The first position of a node, that of its right child, and its end. A leaf is all left."""
    first, row = layout.first[node], node - len(layout.order)
    middle = layout.first[tree.right[row]] if row >= 0 else first + 1
    return first, middle, first + tree.size[node]


@helper
def _far_ends(halves: tuple[int, int, int], position: int) -> tuple[int, int]:
    """Where a path through a node can end, if it starts at this position."""
    first, middle, end = halves
    return (first, middle) if position >= middle or middle == end else (middle, end)


@helper
def _min_plus(
    a: Floats, b: Floats, out: Floats, stride: int, rows: int, inner: Any, columns: Any
) -> None:
    """out[r, c] = the least a[r, k] + b[k, c]. Up to LANES - 1 more columns are overwritten."""
    for k0 in range(inner[0], inner[1], _DEPTH):
        for c in range(columns[0], columns[1], LANES):
            for r in range(0, rows, 4):
                at0, at1 = r * stride, min(r + 1, rows - 1) * stride
                at2, at3 = min(r + 2, rows - 1) * stride, min(r + 3, rows - 1) * stride
                m0 = m1 = m2 = m3 = filled(load(b, 0), math.inf)
                if k0 > inner[0]:
                    m0, m1 = load(out, at0 + c), load(out, at1 + c)
                    m2, m3 = load(out, at2 + c), load(out, at3 + c)
                for k in range(k0, min(k0 + _DEPTH, inner[1])):
                    line = load(b, k * stride + c)
                    m0 = minimum(m0, line + a[np.uint64(at0 + k)])
                    m1 = minimum(m1, line + a[np.uint64(at1 + k)])
                    m2 = minimum(m2, line + a[np.uint64(at2 + k)])
                    m3 = minimum(m3, line + a[np.uint64(at3 + k)])
                store(out, at0 + c, m0)
                store(out, at1 + c, m1)
                store(out, at2 + c, m2)
                store(out, at3 + c, m3)


@kernel
def _solve(
    tree: Tree, layout: Layout, cost: Floats, nodes: Any, part: Any, mirror: bool, scratch: Floats
) -> None:
    """For a run of rows of Z, find the costs from the left leaves in `part`, below the diagonal.

    The distances above the diagonal are needed until the whole node is done; `mirror` then
    overwrites them.
    """
    stride = len(cost) // len(layout.order)
    crossed, whole = window(scratch, 0, _ROWS * stride), scratch[_ROWS * stride :]
    for row in range(nodes[0], nodes[1]):
        left, right = _halves(tree, layout, tree.left[row]), _halves(tree, layout, tree.right[row])
        u = max(left[0], part[0])
        while u < min(left[2], part[1]):
            rows = min(u + _ROWS, left[1] if u < left[1] else left[2], part[1]) - u
            ends = _far_ends(left, u)
            _min_plus(cost[u * stride :], cost, crossed, stride, rows, ends, (right[0], right[2]))
            for half in ((right[0], right[1]), (right[1], right[2])):
                _min_plus(crossed, cost, whole, stride, rows, _far_ends(right, half[0]), half)
            for w in range(right[0], right[2]):
                for r in range(rows):
                    cost[w * stride + u + r] = whole[r * stride + w]
            u += rows
        if mirror:
            for u0 in range(left[0], left[2], LANES):
                for w in range(right[0], right[2]):
                    for u in range(u0, min(u0 + LANES, left[2])):
                        cost[u * stride + w] = cost[w * stride + u]


@kernel
def _trace(
    tree: Tree, layout: Layout, source: View, cost: Floats, ends: Ints, nodes: Any, flipped: Any
) -> None:
    """Given the positions at which each node's path starts and ends, find its children's."""
    n = len(layout.order)
    for row in range(nodes[1] - 1, nodes[0] - 1, -1):
        a, b = tree.left[row], tree.right[row]
        u, w = ends[n + row, 0], ends[n + row, 1]
        flipped[row] = u > w
        if u > w:
            a, b = b, a
        exits = _far_ends(_halves(tree, layout, a), u)
        entries = _far_ends(_halves(tree, layout, b), w)
        best = math.inf
        ends[a, 0], ends[a, 1], ends[b, 0], ends[b, 1] = u, exits[0], entries[0], w
        for m in range(exits[0], exits[1]):
            for k in range(entries[0], entries[1]):
                if cost[u, m] + cost[w, k] < best:  # spares most of the scattered reads
                    step = distance(source, layout.order[m], layout.order[k])
                    if cost[u, m] + step + cost[w, k] < best:
                        best, ends[a, 1], ends[b, 0] = cost[u, m] + step + cost[w, k], m, k


def _runs(work: Floats) -> list[Span]:
    """Split rows into runs of about one slice of work. A heavier row is a run by itself."""
    slices = work.cumsum() // SLICE
    cuts = np.flatnonzero((slices[1:] > slices[:-1]) | (work[:-1] > SLICE)) + 1
    bounds = [0, *cuts.tolist(), len(work)]
    return list(itertools.pairwise(bounds))


def require_room_to_order(n: int, metric: Any) -> None:
    require_memory((8 if metric == "precomputed" else 12) * n * n, f"Ordering {n:,} leaves", n)


def _fill_costs(tree: Tree, layout: Layout, cost: Floats, job: Job) -> None:
    """Turn the square of distances into that of costs, from the leaves up."""
    n, pairs, flat = tree.n, pair_counts(tree), cost.reshape(-1)
    scratch = np.zeros(2 * _ROWS * cost.shape[1])
    # A child's two halves bound the terms of its product.
    terms = np.concatenate((np.ones(n), 2 * pairs / tree.size[n:]))
    work = pairs * (terms[tree.left] + terms[tree.right] + 32) / 4

    def solve_on_threads(nodes: Span) -> None:
        """Split one heavy node by the leaves of its left child."""
        child = tree.left[nodes[0]]
        first, size = int(layout.first[child]), int(tree.size[child])
        step = _ROWS * max(int(size * SLICE / work[nodes[0]]) // _ROWS, 1)
        job.map(
            "ordering leaves",
            lambda part: _solve(tree, layout, flat, nodes, part, False, np.zeros_like(scratch)),
            spans(first + size, step, first),
        )

    for nodes in _runs(work):
        part = 0, n
        if work[nodes[0]] > SLICE:
            solve_on_threads(nodes)
            part = 0, 0  # only the mirroring is left
        _solve(tree, layout, flat, nodes, part, True, scratch)


def order_leaves(Z: Any, array: Floats, metric: Any, job: Job) -> Floats:
    """`optimal_leaf_ordering`, for what `as_input` returned."""
    tree = as_tree(Z)
    n, layout = tree.n, lay_out(tree)
    require_room_to_order(n, metric)
    source = matching_source(tree, array, metric, job).stored(job)
    # Rows are padded, since `_min_plus` writes whole vectors. An odd number of vectors keeps the
    # cells of a column from competing for the same few lines of cache.
    width = (n + 2 * LANES) // LANES * LANES | LANES
    cost = source.square(job, layout.order, width)
    _fill_costs(tree, layout, cost, job)
    middle = layout.first[tree.right[-1]]
    ends, flipped = np.empty((2 * n - 1, 2), np.int64), np.empty(n - 1, np.bool_)
    start = cost[:middle, middle:n].min(axis=1).argmin()
    ends[-1] = start, middle + cost[start, middle:n].argmin()
    for nodes in reversed(_runs(pair_counts(tree))):
        _trace(tree, layout, source.view, cost, ends, nodes, flipped)
    return to_matrix(flip(tree, flipped))


def optimal_leaf_ordering(
    Z: ArrayLike,
    y: ArrayLike,
    metric: MetricLike = "euclidean",
    *,
    metric_params: MetricParams = None,
    missing: Missing = "raise",
    absent: float | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> FloatArray:
    """Flip branches to minimise the sum of distances between neighbouring leaves.

    The root keeps the order of its children. This takes O(n^3) time and O(n^2) memory.

    Parameters
    ----------
    Z : array-like
        A linkage matrix.
    y : array-like
        Observations or distances, as for `linkage`.
    metric : str or callable
        Any metric of `pdist`, or "precomputed".
    metric_params, missing, absent
        As for `linkage`.
    workers : int, optional
        Threads to use; by default, all that the process may use. The result does not depend on it.
    progress : bool
        Show a tqdm bar.

    Returns
    -------
    ndarray, shape (n - 1, 4)
        The same tree, with the children of some rows swapped.

    Examples
    --------
    >>> optimal_leaf_ordering([[0, 1, 1, 2], [2, 3, 4, 3]], [[0], [1], [5]])[0, :2].tolist()
    [1.0, 0.0]
    """
    return order_leaves(
        Z, *as_input(y, metric, metric_params, missing, absent), Job(workers, progress)
    )
