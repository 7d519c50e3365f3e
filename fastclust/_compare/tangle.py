"""How far two trees' leaf orders disagree, and flipping branches to lessen that."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._runtime.arrays import FloatArray, Floats, Ints
from .._runtime.jit import helper, kernel
from .._runtime.job import SLICE
from .._tree.tree import Layout, Tree, as_tree, flip, lay_out, to_matrix
from .pairing import Labels, as_pair


def _penalties(n: int, L: float) -> Floats:
    """The cost of each difference in position, scaled so that a reversal costs 1 in all."""
    if not 0 <= L < math.inf:
        raise ValueError(f"L must be a non-negative number, not {L}.")
    penalty = (np.arange(n) / (n - 1)) ** L
    penalty[0] = 0.0
    return penalty / penalty[np.abs(n - 1 - 2 * np.arange(n))].sum()


def _cost(first: Tree, second: Tree, penalty: Floats) -> float:
    offsets = lay_out(first).first[: first.n] - lay_out(second).first[: first.n]
    return float(penalty[np.abs(offsets)].sum())


def entanglement(Z1: ArrayLike, Z2: ArrayLike, L: float = 1.5, *, labels: Labels = None) -> float:
    """How far two trees' leaf orders differ.

    Parameters
    ----------
    Z1, Z2 : array-like of shape (n - 1, 4)
        Two linkage matrices over the same observations.
    L : float
        The power to which each leaf's difference in position is raised, at least 0. With 0, every
        leaf that is out of place counts the same.
    labels : pair of sequences, optional
        The names of the observations of each tree, by which leaves are then matched. By default
        leaf i is matched with leaf i.

    Returns
    -------
    float
        The sum over leaves of ``abs(difference in position) ** L``, over the same sum for a
        reversed order. So it is 0 if aligned and 1 if reversed. It can exceed 1 if L is below 1.

    Examples
    --------
    >>> Z1 = [[0, 1, 1, 2], [3, 2, 4, 3]]
    >>> Z2 = [[1, 0, 1, 2], [2, 3, 4, 3]]  # its mirror image
    >>> entanglement(Z1, Z1), round(entanglement(Z1, Z2), 6)
    (0.0, 1.0)
    """
    first, second = as_pair(Z1, Z2, labels)
    return _cost(first, second, _penalties(first.n, L))


@helper
def _cost_at(offset: Ints, first: int, size: int, start: int, penalty: Floats) -> float:
    """What the run of leaves now at `first` would cost at `start`."""
    cost = 0.0
    for at in range(first, first + size):
        cost += penalty[np.uint64(abs(offset[np.uint64(at)] + start - first))]
    return cost


@kernel
def _flip_down(
    tree: Tree, layout: Layout, offset: Ints, penalty: Floats, start: Ints, flips: Any, row: int
) -> int:
    """From `row` down, flip each node where that helps. `start` is where nodes have moved to."""
    n, budget = len(offset), SLICE
    while row >= 0 and budget > 0:
        a, b, at = tree.left[row], tree.right[row], start[n + row]
        budget -= tree.size[n + row]
        kept = swapped = 0.0
        for child, other in ((a, b), (b, a)):
            first, size = layout.first[child], tree.size[child]
            ahead = _cost_at(offset, first, size, at, penalty)
            behind = _cost_at(offset, first, size, at + tree.size[other], penalty)
            kept += ahead if child == a else behind
            swapped += behind if child == a else ahead
        flips[row] = swapped < kept * (1 - 1e-12)  # rounding must not make this cycle
        if flips[row]:
            a, b = b, a
        start[a], start[b] = at, at + tree.size[a]
        row -= 1
    return row


def _improve(tree: Tree, layout: Layout, fixed: Layout, penalty: Floats) -> Tree:
    """The same tree, if no flip helps."""
    n = tree.n
    offset = np.arange(n) - fixed.first[layout.order]
    start, flips, row = np.zeros(2 * n - 1, np.int64), np.empty(n - 1, np.bool_), n - 2
    while row >= 0:
        row = _flip_down(tree, layout, offset, penalty, start, flips, row)
    return flip(tree, flips) if flips.any() else tree


def _follow(tree: Tree, fixed: Tree) -> Tree:
    """Put first the child whose leaves lie first, on average, in the other tree."""
    layout = lay_out(tree)
    sums = np.concatenate(([0], lay_out(fixed).first[layout.order].cumsum()))
    mean = (sums[layout.first + tree.size] - sums[layout.first]) / tree.size
    return flip(tree, mean[tree.left] > mean[tree.right])


def _settle(first: Tree, second: Tree, penalty: Floats) -> tuple[Tree, Tree]:
    trees, layouts, side, idle = [first, second], [lay_out(first), lay_out(second)], 0, 0
    while idle < 2:
        better = _improve(trees[side], layouts[side], layouts[1 - side], penalty)
        idle = idle + 1 if better is trees[side] else 0
        if not idle:
            trees[side], layouts[side] = better, lay_out(better)
        side = 1 - side
    return trees[0], trees[1]


def untangle(
    Z1: ArrayLike, Z2: ArrayLike, *, L: float = 1.5, labels: Labels = None
) -> tuple[FloatArray, FloatArray]:
    """Both trees, with branches flipped to lower their entanglement.

    Each tree in turn flips, from the root down, every node that helps, until nothing changes. The
    best of three starts is kept: the trees as given, and each following the other's order.

    Parameters
    ----------
    Z1, Z2 : array-like of shape (n - 1, 4)
        Two linkage matrices over the same observations.
    L : float
        The power in `entanglement`.
    labels : pair of sequences, optional
        The names of the observations of each tree, by which leaves are then matched. By default
        leaf i is matched with leaf i.

    Returns
    -------
    first, second : ndarray of shape (n - 1, 4)
        `Z1` and `Z2` with the two nodes swapped in some rows. Their entanglement is no higher than
        before, but need not be the lowest possible.

    Examples
    --------
    >>> Z1 = [[0, 1, 1, 2], [3, 2, 4, 3]]
    >>> Z2 = [[1, 0, 1, 2], [2, 3, 4, 3]]  # its mirror image
    >>> entanglement(*untangle(Z1, Z2))
    0.0
    """
    first, second = as_pair(Z1, Z2, labels)
    penalty = _penalties(first.n, L)
    starts = (first, second), (_follow(first, second), second), (first, _follow(second, first))
    one, two = min((_settle(*s, penalty) for s in starts), key=lambda p: _cost(p[0], p[1], penalty))
    return to_matrix(one), to_matrix(flip(as_tree(Z2), two.left != second.left))
