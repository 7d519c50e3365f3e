"""Correlations between two trees, over all pairs of leaves, in O(n log n).

Both need the sum over pairs of f(their ancestor in one tree) * g(their ancestor in the other). A
tree is held as its leaves in order, with the row that joins each to the next; the ancestor of two
leaves is the greatest row between them. Cut off a subtree of the first tree that has about half
the leaves. For a pair across that cut, f depends only on the leaf outside, so one pass over the
second tree sums all such pairs. Then restrict both trees to each side, and repeat.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._runtime.arrays import Floats, Ints
from .._runtime.jit import helper, kernel
from .._runtime.job import SLICE
from .._tree.cophenetic import centred, correlation
from .._tree.tree import Tree, lay_out, pair_counts
from .pairing import Labels, as_pair


class _Sequence(NamedTuple):
    leaf: Ints  # named by position in the whole first tree
    gap: Ints  # the row that joins this leaf to the next
    value: Floats  # by row: f or g


class _Scratch(NamedTuple):
    ints: Ints
    more_ints: Ints
    floats: Floats
    outside_value: Floats  # by leaf: f for its pairs across the cut


@helper
def _half_subtree(gap: Ints, first: int, end: int, stack: Ints) -> tuple[int, int]:
    """The run of the subtree whose size is nearest to half. That is at least a third."""
    best, miss, depth = (first, first + 1), end - first, 0
    for at in range(first, end):
        while depth and gap[stack[depth - 1]] < gap[at]:
            depth -= 1
            start = stack[depth - 1] + 1 if depth else first
            off = abs(2 * (at + 1 - start) - (end - first))
            if off < miss:
                best, miss = (start, at + 1), off
        stack[depth] = at
        depth += 1
    return best


@helper
def _sum_across(tree: _Sequence, first: int, end: int, low: int, high: int, s: _Scratch) -> float:
    total, depth = 0.0, 0
    for at in range(first, end):
        inside = np.int64(low <= tree.leaf[at] <= high)
        outside = 0.0 if inside else s.outside_value[tree.leaf[at]]
        while depth and s.ints[depth - 1] < tree.gap[at]:
            depth -= 1
            across = s.floats[depth] * inside + outside * s.more_ints[depth]
            total += tree.value[s.ints[depth]] * across
            inside += s.more_ints[depth]
            outside += s.floats[depth]
        s.ints[depth], s.more_ints[depth], s.floats[depth] = tree.gap[at], inside, outside
        depth += 1
    return total


@helper
def _separate(tree: _Sequence, first: int, end: int, low: int, high: int, s: _Scratch) -> None:
    """Move leaves low..high to the front. Going backwards, each side ends with the end marker."""
    kept, moved, since_kept, since_moved = end, 0, 0, 0
    for at in range(end - 1, first - 1, -1):
        leaf = tree.leaf[at]
        since_kept, since_moved = max(since_kept, tree.gap[at]), max(since_moved, tree.gap[at])
        if low <= leaf <= high:
            s.ints[moved], s.more_ints[moved], since_moved = leaf, since_moved, 0
            moved += 1
        else:
            kept -= 1
            tree.leaf[kept], tree.gap[kept], since_kept = leaf, since_kept, 0
    for k in range(moved):
        tree.leaf[kept - 1 - k], tree.gap[kept - 1 - k] = s.ints[k], s.more_ints[k]


@kernel
def _divide(one: _Sequence, two: _Sequence, s: _Scratch, pending: Ints, budget: int) -> float:
    """Work on the stack of runs in `pending`, whose depth is its first entry."""
    total = 0.0
    while pending[0, 0] and budget > 0:
        first, end = pending[pending[0, 0], 0], pending[pending[0, 0], 1]
        pending[0, 0] -= 1
        budget -= end - first
        start, stop = _half_subtree(one.gap, first, end, s.ints)
        row = 0
        for at in range(start - 1, first - 1, -1):
            row = max(row, one.gap[at])
            s.outside_value[one.leaf[at]] = one.value[row]
        row = 0
        for at in range(stop, end):
            row = max(row, one.gap[at - 1])
            s.outside_value[one.leaf[at]] = one.value[row]
        low, high = one.leaf[start], one.leaf[stop - 1]
        total += _sum_across(two, first, end, low, high, s)
        for tree in (one, two):
            _separate(tree, first, end, low, high, s)
        for run in ((first, first + stop - start), (first + stop - start, end)):
            if run[1] - run[0] > 1:
                pending[0, 0] += 1
                pending[pending[0, 0], 0], pending[pending[0, 0], 1] = run
    return total


def _correlate(first: Tree, f: Floats, second: Tree, g: Floats) -> float:
    n = first.n
    f, f_squares = centred(f, pair_counts(first))
    g, g_squares = centred(g, pair_counts(second))
    one, two = lay_out(first), lay_out(second)
    sequences = _Sequence(np.arange(n), one.gap, f), _Sequence(one.first[two.order], two.gap, g)
    scratch = _Scratch(np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n), np.empty(n))
    pending = np.zeros((256, 2), np.int64)
    pending[0, 0], pending[1] = 1, (0, n)
    products = 0.0
    while pending[0, 0]:
        products += _divide(*sequences, scratch, pending, SLICE // 16)
    return correlation(products, f_squares, g_squares)


def tree_correlation(Z1: ArrayLike, Z2: ArrayLike, *, labels: Labels = None) -> float:
    """Pearson's correlation of two trees' cophenetic distances.

    Parameters
    ----------
    Z1, Z2 : array-like of shape (n - 1, 4)
        Two linkage matrices over the same observations.
    labels : pair of sequences, optional
        The names of the observations of each tree, by which leaves are then matched. By default
        leaf i is matched with leaf i.

    Returns
    -------
    float
        From -1 to 1, over all pairs of leaves. NaN if either tree has all its merges at one height.

    Examples
    --------
    >>> Z1 = [[0, 1, 1, 2], [2, 3, 2, 2], [4, 5, 4, 4]]
    >>> Z2 = [[0, 1, 1, 2], [2, 4, 2, 3], [3, 5, 4, 4]]
    >>> round(tree_correlation(Z1, Z2), 3)
    0.358
    """
    first, second = as_pair(Z1, Z2, labels)
    return _correlate(first, first.height, second, second.height)


def levels(tree: Tree) -> Ints:
    """Each row's level, in merge order. Consecutive rows of equal height share one."""
    return np.concatenate(([0], np.cumsum(tree.height[1:] != tree.height[:-1])))


def _mid_ranks(tree: Tree) -> Floats:
    level = levels(tree)
    pairs = np.bincount(level, pair_counts(tree))
    return (pairs.cumsum() - pairs / 2)[level]


def bakers_gamma(Z1: ArrayLike, Z2: ArrayLike, *, labels: Labels = None) -> float:
    """Spearman's correlation of the levels at which pairs of leaves first share a cluster.

    Levels follow merge order, so reversals do no harm. Consecutive merges of equal height share a
    level.

    Parameters
    ----------
    Z1, Z2 : array-like of shape (n - 1, 4)
        Two linkage matrices over the same observations.
    labels : pair of sequences, optional
        The names of the observations of each tree, by which leaves are then matched. By default
        leaf i is matched with leaf i.

    Returns
    -------
    float
        From -1 to 1, over all pairs of leaves. NaN if either tree has only one level.

    Examples
    --------
    >>> Z1 = [[0, 1, 1, 2], [2, 3, 2, 2], [4, 5, 4, 4]]
    >>> Z2 = [[0, 1, 1, 2], [2, 4, 2, 3], [3, 5, 4, 4]]
    >>> round(bakers_gamma(Z1, Z2), 3)
    0.365
    """
    first, second = as_pair(Z1, Z2, labels)
    return _correlate(first, _mid_ranks(first), second, _mid_ranks(second))
