"""Agreement between partitions: Fowlkes and Mallows (1983), and Hubert and Arabie (1985)."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._runtime.arrays import FloatArray, Floats, IntArray, Ints
from .._runtime.jit import helper, kernel
from .._runtime.job import SLICE
from .._runtime.labels import hash_slots, home_slot, in_order_of, index_of, recode
from .._runtime.results import Result, Table
from .._tree.tree import Layout, Tree, lay_out
from .pairing import Labels, as_pair, match


def _pairs_together(a: Any, b: Any, labels: Labels) -> tuple[int, int, int, int]:
    """Pairs that share a cluster in both partitions, in the first, in the second; and all pairs."""
    if labels is None:
        b = in_order_of(index_of(a), b, "b")
    first, second = recode(a, "a")[0], recode(b, "b")[0]
    n = len(first)
    if len(second) != n:
        raise ValueError(f"The partitions differ in size: {n} labels and {len(second)} labels.")
    if n == 0:
        raise ValueError("The partitions are empty.")
    if labels is not None:
        first = first[match(labels, n)]
    sizes = map(np.bincount, (recode(first * n + second)[0], first, second))
    both, in_first, in_second = (int(size @ (size - 1)) // 2 for size in sizes)
    return both, in_first, in_second, n * (n - 1) // 2


def fowlkes_mallows(a: ArrayLike, b: ArrayLike, *, labels: Labels = None) -> float:
    """The Fowlkes-Mallows index of two label vectors.

    Parameters
    ----------
    a, b : array-like of shape (n,)
        Each observation's cluster, as numbers, strings or other hashable values. Two pandas Series
        with the same index in another order are matched by it.
    labels : pair of sequences, optional
        The names of the observations in `a` and in `b`, by which they are then matched.

    Returns
    -------
    float
        The pairs that share a cluster in both, over the geometric mean of those that do in each:
        from 0 to 1. NaN if either has only singletons.

    Examples
    --------
    >>> round(fowlkes_mallows([0, 0, 1, 1], [0, 0, 0, 1]), 3)
    0.408
    """
    both, first, second, _ = _pairs_together(a, b, labels)
    return both / math.sqrt(first * second) if first * second else math.nan


def adjusted_rand(a: ArrayLike, b: ArrayLike, *, labels: Labels = None) -> float:
    """The Rand index of two label vectors, adjusted for chance.

    Parameters
    ----------
    a, b : array-like of shape (n,)
        Each observation's cluster, as numbers, strings or other hashable values. Two pandas Series
        with the same index in another order are matched by it.
    labels : pair of sequences, optional
        The names of the observations in `a` and in `b`, by which they are then matched.

    Returns
    -------
    float
        1 for the same partition, 0 on average for unrelated ones, and negative for less agreement
        than chance gives.

    Examples
    --------
    >>> adjusted_rand([0, 0, 1, 1], ["b", "b", "a", "a"])
    1.0
    >>> adjusted_rand([0, 0, 1, 1], [0, 1, 0, 1])
    -0.5
    """
    both, first, second, pairs = _pairs_together(a, b, labels)
    room = (first + second) * pairs - 2 * first * second
    return 2 * (both * pairs - first * second) / room if room else 1.0


@dataclass(frozen=True, eq=False, repr=False)
class BkCurve(Result):
    """The agreement of two trees at each number of clusters.

    Attributes
    ----------
    k : ndarray of int64, shape (n - 2,)
        The numbers of clusters, from 2 to n - 1.
    index : ndarray of shape (n - 2,)
        The Fowlkes-Mallows index of the two cuts.
    expected, variance : ndarray of shape (n - 2,)
        The mean and variance of that index when one tree's leaves are shuffled.
    """

    k: IntArray
    index: FloatArray
    expected: FloatArray
    variance: FloatArray

    def table(self) -> Table:
        columns = {"index": self.index, "expected": self.expected, "variance": self.variance}
        return Table("Fowlkes-Mallows index of two trees cut into k clusters", "k", self.k, columns)


@helper
def _add(cells: Ints, key: int, change: int) -> int:
    """Change a count in a hash table of (key, count), and return what it was."""
    mask = len(cells) - 1
    slot = home_slot(key, len(cells))
    while cells[slot, 1] and cells[slot, 0] != key:
        slot = (slot + 1) & mask
    before = cells[slot, 1]
    cells[slot, 0], cells[slot, 1] = key, before + change
    if before + change == 0:  # close the hole, so that probes still find what lies past it
        later = (slot + 1) & mask
        while cells[later, 1]:
            if (later - home_slot(cells[later, 0], len(cells))) & mask >= (later - slot) & mask:
                cells[slot, 0], cells[slot, 1], cells[later, 1] = (
                    cells[later, 0],
                    cells[later, 1],
                    0,
                )
                slot = later
            later = (later + 1) & mask
    return before


class _Replay(NamedTuple):
    cluster: Ints  # by leaf: its cluster in each tree, named by one of its leaves
    cells: Ints  # the contingency table
    gained: Floats  # by step: pairs that are now together in both trees


@kernel
def _replay(trees: Any, layouts: Any, state: _Replay, step: int, budget: int) -> int:
    """Apply merges of both trees from `step` on, renaming the smaller cluster's leaves."""
    n, cluster = len(state.cluster), state.cluster
    if step == 0:
        for leaf in range(n):
            cluster[leaf, 0] = cluster[leaf, 1] = leaf
            _add(state.cells, leaf * n + leaf, 1)
    while step < n - 2 and budget > 0:
        for side in range(2):
            tree, layout = trees[side], layouts[side]
            small, large = tree.left[step], tree.right[step]
            if tree.size[small] > tree.size[large]:
                small, large = large, small
            name = cluster[layout.order[layout.first[large]], side]
            budget -= tree.size[small]
            for at in range(layout.first[small], layout.first[small] + tree.size[small]):
                leaf = layout.order[at]
                lost = _add(state.cells, cluster[leaf, 0] * n + cluster[leaf, 1], -1) - 1
                cluster[leaf, side] = name
                won = _add(state.cells, cluster[leaf, 0] * n + cluster[leaf, 1], 1)
                state.gained[step] += won - lost
        step += 1
    return step


def _moments(tree: Tree) -> tuple[Floats, Floats, Floats]:
    """After each merge, three sums over clusters, each built from positive terms.

    With u(i, j) = 1 for pairs in one cluster, they are the number of ordered pairs, and the squared
    lengths of the parts of u that sums over leaves do and do not explain.
    """
    n = tree.n
    a, b = tree.size[tree.left].astype(object), tree.size[tree.right].astype(object)
    # Exact integers: the terms below agree in their first dozen digits at large n.
    pairs, triples = np.cumsum(2 * a * b), np.cumsum(3 * a * b * (a + b - 2))
    by_leaf = n * (triples + pairs) - pairs * pairs
    rest = (pairs * (n * (n - 1) - pairs) * (n - 2) - 2 * (n - 1) * by_leaf).astype(float)
    return pairs.astype(float), by_leaf.astype(float) / n, rest / (n * (n - 1.0) * max(n - 2, 1))


def bk_curve(Z1: ArrayLike, Z2: ArrayLike, *, labels: Labels = None) -> BkCurve:
    """The Fowlkes-Mallows index of the two trees' cuts, for every k from 2 to n - 1.

    The cuts are those of `cutree`.

    Parameters
    ----------
    Z1, Z2 : array-like of shape (n - 1, 4)
        Two linkage matrices over the same observations.
    labels : pair of sequences, optional
        The names of the observations of each tree, by which leaves are then matched. By default
        leaf i is matched with leaf i.

    Returns
    -------
    BkCurve
        The `index` at each `k`, with the `expected` value and `variance` of chance agreement.

    Examples
    --------
    >>> Z1 = [[0, 1, 1, 2], [2, 3, 2, 2], [4, 5, 4, 4]]
    >>> Z2 = [[0, 1, 1, 2], [2, 4, 2, 3], [3, 5, 4, 4]]
    >>> curve = bk_curve(Z1, Z2)
    >>> curve.k.tolist(), curve.index.round(3).tolist()
    ([2, 3], [0.408, 1.0])
    """
    trees = as_pair(Z1, Z2, labels)
    n, step = trees[0].n, 0
    layouts: tuple[Layout, Layout] = lay_out(trees[0]), lay_out(trees[1])
    state = _Replay(
        np.empty((n, 2), np.int64), np.zeros((hash_slots(n), 2), np.int64), np.zeros(n - 2)
    )
    while step < n - 2:
        step = _replay(trees, layouts, state, step, SLICE // 32)
    (P, P_leaf, P_rest), (Q, Q_leaf, Q_rest) = ((m[:-1] for m in _moments(t)) for t in trees)
    # Fowlkes and Mallows' variance, rearranged as Mantel's so that nothing cancels.
    variance = 4 * P_leaf * Q_leaf / ((n - 1.0) * max(n - 2, 1) ** 2)
    if n > 3:
        variance += 2 * P_rest * Q_rest / (n * (n - 3.0))
    scale = np.sqrt(P * Q)
    curves = 2 * state.gained.cumsum() / scale, scale / (n * (n - 1.0)), variance / (P * Q)
    return BkCurve(np.arange(2, n), *(curve[::-1].copy() for curve in curves))
