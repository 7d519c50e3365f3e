"""Flat clusters with SciPy's numbering: `fcluster` and `leaders`."""

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._runtime.arrays import Floats, Ints, as_floats
from .._runtime.jit import kernel
from .._runtime.labels import recode
from .statistics import describe_links, max_statistic
from .tree import Tree, as_tree, subtree_max

Criterion = Literal["inconsistent", "distance", "maxclust", "monocrit", "maxclust_monocrit"]


@kernel
def _number(tree: Tree, criterion: Floats, limit: float, count: Ints, labels: Ints) -> None:
    """Number clusters depth first, with a node's leaf children after its other child.

    `count` holds each node's number of clusters on the way up. On the way down it is replaced by
    the node's first label, negated if the whole node is one cluster.
    """
    n = len(labels)
    for leaf in range(n):
        count[leaf] = 1
    for row in range(n - 1):
        split = count[tree.left[row]] + count[tree.right[row]]
        count[n + row] = 1 if criterion[row] <= limit else split
    count[2 * n - 2] = 1
    for row in range(n - 2, -1, -1):
        a, b, label = tree.left[row], tree.right[row], count[n + row]
        if a < n <= b:
            a, b = b, a
        if label < 0 or criterion[row] <= limit:
            count[a] = count[b] = -abs(label)
        else:
            count[a], count[b] = label, label + count[a]
    for leaf in range(n):
        labels[leaf] = abs(count[leaf])


@kernel
def _lower_to_ancestors(tree: Tree, values: Floats) -> None:
    n = len(values) + 1
    for row in range(n - 2, -1, -1):
        for child in (tree.left[row], tree.right[row]):
            below = child - n if child >= n else row
            values[below] = min(values[below], values[row])


def _least_limit(tree: Tree, criterion: Floats, clusters: int) -> float:
    """The lowest threshold that leaves at most this many clusters."""
    joined_at = criterion.copy()
    _lower_to_ancestors(tree, joined_at)
    merges = tree.n - clusters
    joined_at.partition(merges - 1)
    return joined_at[merges - 1]


def _criterion_values(tree: Tree, criterion: str, depth: int, R: Any, monocrit: Any) -> Floats:
    if criterion in ("distance", "maxclust"):
        return subtree_max(tree, tree.height)
    if criterion == "inconsistent":
        if R is None:
            return subtree_max(tree, describe_links(tree, depth)[:, 3])
        return max_statistic(tree, R, 3)
    if criterion not in ("monocrit", "maxclust_monocrit"):
        raise ValueError(f"Invalid cluster formation criterion: {criterion}")
    values = as_floats(monocrit, "monocrit")
    if values.shape != (tree.n - 1,) or np.isnan(values).any():
        raise ValueError(f"monocrit must hold one number for each of the {tree.n - 1} merges.")
    return values.copy()


def fcluster(
    Z: ArrayLike,
    t: float,
    criterion: Criterion = "inconsistent",
    depth: int = 2,
    R: ArrayLike | None = None,
    monocrit: ArrayLike | None = None,
) -> NDArray[np.int32]:
    """Cut a tree into flat clusters, numbered from 1.

    Parameters
    ----------
    Z : array-like of shape (n - 1, 4)
        A linkage matrix.
    t : float
        The threshold; for "maxclust" and "maxclust_monocrit", the most clusters allowed.
    criterion : {"inconsistent", "distance", "maxclust", "monocrit", "maxclust_monocrit"}
        A subtree is one cluster if no merge in it exceeds `t` in height ("distance") or in
        inconsistency ("inconsistent"), or if its value in `monocrit` does not ("monocrit").
        "maxclust" and "maxclust_monocrit" take the lowest threshold that leaves at most `t`
        clusters, so ties can give fewer; `cutree` gives exactly k.
    depth : int
        How many levels `inconsistent` looks at. Only "inconsistent" uses it, and only without `R`.
    R : array-like of shape (n - 1, 4), optional
        The result of `inconsistent`, if you have it already.
    monocrit : array-like of shape (n - 1,), optional
        One value for each merge. "monocrit" and "maxclust_monocrit" need it.

    Returns
    -------
    ndarray of int32, shape (n,)
        Each observation's cluster, numbered as SciPy numbers them.

    Examples
    --------
    >>> fcluster([[0, 1, 1, 2], [2, 3, 4, 3]], 2, "maxclust").tolist()
    [1, 1, 2]
    """
    tree = as_tree(Z)
    values, limit = _criterion_values(tree, criterion, depth, R, monocrit), float(t)
    if math.isnan(limit):
        raise ValueError("The threshold t is NaN.")
    if criterion.startswith("maxclust"):
        if limit < 1:
            raise ValueError(f"The number of clusters t must be at least 1, not {t}.")
        if limit >= tree.n:
            return np.arange(1, tree.n + 1, dtype=np.int32)
        limit = _least_limit(tree, values, int(limit))
    labels = np.empty(tree.n, np.int32)
    _number(tree, values, limit, np.empty(2 * tree.n - 1, np.int64), labels)
    return labels


@kernel
def _find_leaders(tree: Tree, code: Ints, below: Ints, nodes: Ints) -> int:
    """List, in post-order of their parents, the largest nodes whose leaves share a code.

    `code` becomes -1 for mixed nodes. `below` counts each node's leaders on the way up, and holds
    where they end in the list on the way down.
    """
    n = len(tree.left) + 1
    for row in range(n - 1):
        a, b = tree.left[row], tree.right[row]
        code[n + row] = code[a] if code[a] == code[b] else -1
        if code[n + row] < 0:
            below[n + row] = below[a] + below[b] + (code[a] >= 0) + (code[b] >= 0)
    nodes[0], count = 2 * n - 2, max(below[2 * n - 2], 1)
    for row in range(n - 2, -1, -1):
        if code[n + row] < 0:
            a, b, end = tree.left[row], tree.right[row], below[n + row]
            for child in (b, a):
                if code[child] >= 0:
                    end -= 1
                    nodes[end] = child
            below[a], below[b] = end - below[b], end
    return count


def leaders(Z: ArrayLike, T: ArrayLike) -> tuple[NDArray[np.int32], NDArray[np.integer]]:
    """Find the node at the top of each flat cluster.

    Parameters
    ----------
    Z : array-like of shape (n - 1, 4)
        A linkage matrix.
    T : array-like of int, shape (n,)
        Each observation's cluster, as from `fcluster`. Every cluster must be a whole subtree.

    Returns
    -------
    nodes : ndarray of int32
        One node for each cluster: below n for an observation, n + i for the merge in row i.
    labels : ndarray of int32
        The label in `T` of each of those clusters. If one does not fit in int32, they keep the type
        of `T`.

    Examples
    --------
    >>> Z = [[1, 2, 1, 2], [0, 3, 4, 3]]
    >>> nodes, labels = leaders(Z, [7, 9, 9])
    >>> nodes.tolist(), labels.tolist()
    ([0, 3], [7, 9])
    """
    tree, labels = as_tree(Z), np.asarray(T)
    n = tree.n
    if labels.dtype.kind not in "iu" or labels.ndim != 1:
        raise TypeError("T must be a 1-D array of integers.")
    if len(labels) != n:
        raise ValueError("Mismatch: len(T)!=Z.shape[0] + 1.")
    code, nodes = np.empty(2 * n - 1, np.int64), np.empty(n, np.int64)
    code[:n], first = recode(labels)
    nodes = nodes[: _find_leaders(tree, code, np.zeros(2 * n - 1, np.int64), nodes)]
    found = labels[first[code[nodes]]]
    if len(nodes) > len(first):
        broken = labels[first[np.bincount(code[nodes]).argmax()]]
        raise ValueError(f"T is not a valid assignment vector. Cluster {broken} is not a subtree.")
    narrow = found.astype(np.int32)
    return nodes.astype(np.int32), narrow if (narrow == found).all() else found
