"""Cuts that keep an exact number of merges: SciPy's `cut_tree` and R's `cutree`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._runtime.arrays import Floats, IntArray, Ints, as_count, as_floats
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


def cut_tree(
    Z: ArrayLike, n_clusters: ArrayLike | None = None, height: ArrayLike | None = None
) -> IntArray:
    """Cut a tree at several numbers of clusters or heights; by default, at every number.

    Parameters
    ----------
    Z : array-like of shape (n - 1, 4)
        A linkage matrix.
    n_clusters : int or sequence of int, optional
        How many clusters each cut leaves. If the tree has reversals, a cut into k clusters keeps
        the first n - k rows.
    height : float or sequence of float, optional
        Where to cut, in place of `n_clusters`. A subtree stays whole if all its merges are strictly
        below the height.

    Returns
    -------
    ndarray of int64, shape (n, cuts)
        One column of labels for each cut, from 0 by first appearance. The default cuts go from n
        clusters down to 1.

    Examples
    --------
    >>> Z = [[1, 2, 1, 2], [0, 3, 4, 3]]
    >>> cut_tree(Z, n_clusters=[2, 3]).tolist()
    [[0, 0], [1, 1], [1, 2]]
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


def cutree(Z: ArrayLike, k: ArrayLike | None = None, h: ArrayLike | None = None) -> IntArray:
    """Cut as R does: into exactly `k` clusters, or keeping the merges at height `h` or below.

    Parameters
    ----------
    Z : array-like of shape (n - 1, 4)
        A linkage matrix.
    k : int or sequence of int, optional
        The number of clusters, from 1 to n. The cut keeps the first n - k rows.
    h : float or sequence of float, optional
        The height. A subtree stays whole if none of its merges is above it. Give either `k` or `h`.

    Returns
    -------
    ndarray of int64, shape (n,) or (n, cuts)
        Labels from 1 by first appearance. A sequence of values gives one column for each.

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
    return labels.T if np.asarray(h if k is None else k).ndim else labels[0]
