"""Cuts that keep an exact number of merges: SciPy's `cut_tree` and R's `cutree`."""

from typing import Any

import numpy as np

from .._runtime.arrays import Floats, Ints, as_count, as_floats
from .._runtime.jit import kernel
from .._runtime.memory import require_memory
from .tree import Tree, as_tree, subtree_max


@kernel
def _label(tree: Tree, rank: Ints, merges: int, top: Ints, labels: Ints) -> None:
    n = len(labels)
    top[2 * n - 2] = 2 * n - 2
    for row in range(n - 2, -1, -1):
        for child in (tree.left[row], tree.right[row]):
            top[child] = top[n + row] if rank[row] < merges else child
    # A cluster's top node points to itself until its first leaf gives it a label, stored negated.
    count = 0
    for leaf in range(n):
        node = top[leaf]
        if top[node] >= 0:
            top[node] = ~count
            count += 1
        labels[leaf] = ~top[node]


def cut(tree: Tree, merges: Any, rank: Ints | None = None) -> Ints:
    """One row of labels, from 0 by first appearance, for each number of merges kept.

    Merges are kept in order of `rank`, which is by default the order of the rows.
    """
    n = tree.n
    require_memory(8 * n * len(merges), f"{len(merges):,} cuts of {n:,} leaves")
    labels, top = np.empty((len(merges), n), np.int64), np.empty(2 * n - 1, np.int64)
    rank = np.arange(n - 1) if rank is None else rank
    for count, row in zip(merges, labels):
        _label(tree, rank, int(count), top, row)
    return labels


@kernel
def _breadth_first(tree: Tree, queue: Ints) -> None:
    n = len(tree.left) + 1
    queue[0], count = n - 2, 1
    for head in range(n - 1):
        for child in (tree.right[queue[head]], tree.left[queue[head]]):
            queue[count] = child - n
            count += child >= n


def _rank_by_height(tree: Tree, height: Floats, ties_as_scipy: bool) -> Ints:
    """Rank rows by `height`. SciPy takes ties in reverse breadth-first order."""
    rows = np.arange(tree.n - 1)
    if (height[1:] > height[:-1]).all():
        return rows
    order = rows
    if ties_as_scipy:
        queue = np.empty(tree.n + 1, np.int64)
        _breadth_first(tree, queue)
        order = queue[tree.n - 2 :: -1]
    rank = np.empty_like(rows)
    rank[order[height[order].argsort(kind="stable")]] = rows
    return rank


def _thresholds(values: Any, name: str) -> Floats:
    array = np.atleast_1d(as_floats(values, name))
    if array.ndim != 1 or np.isnan(array).any():
        raise ValueError(f"{name} must be a number or a list of numbers, none of them NaN.")
    return array


def cut_tree(Z: Any, n_clusters: Any = None, height: Any = None) -> Ints:
    """Labels from 0, one column for each number of clusters or height; by default, every cut.

    A cut at a height keeps the merges strictly below it. If the tree has reversals, a cut into k
    clusters keeps the first n - k rows.
    """
    tree = as_tree(Z)
    n, reached = tree.n, subtree_max(tree, tree.height)
    if height is not None and n_clusters is not None:
        raise ValueError("At least one of either height or n_clusters must be None")
    if height is not None:
        merges = np.sort(reached).searchsorted(_thresholds(height, "height"))
    elif n_clusters is not None:
        merges = n - np.arange(n).searchsorted(_thresholds(n_clusters, "n_clusters"))
    else:
        merges = np.arange(n)
    if height is None and (reached > tree.height).any():
        return cut(tree, merges).T
    return cut(tree, merges, _rank_by_height(tree, reached, ties_as_scipy=True)).T


def cutree(Z: Any, k: Any = None, h: Any = None) -> Ints:
    """Cut as R does: into exactly `k` clusters, or keeping the merges at height `h` or below.

    Clusters are numbered from 1 by first appearance. A list of values gives one column for each.

    Examples
    --------
    >>> cutree([[1, 2, 1, 2], [0, 3, 4, 3]], k=2).tolist()
    [1, 2, 2]
    """
    tree = as_tree(Z)
    if (k is None) == (h is None):
        raise ValueError("Give either k or h.")
    if k is not None:
        counts = np.ravel(k).tolist()
        labels = cut(tree, [tree.n - as_count(count, "k", 1, tree.n) for count in counts])
    else:
        reached = subtree_max(tree, tree.height)
        merges = np.sort(reached).searchsorted(_thresholds(h, "h"), side="right")
        labels = cut(tree, merges, _rank_by_height(tree, reached, ties_as_scipy=False))
    labels += 1
    return labels.T if np.ndim(h if k is None else k) else labels[0]
