"""Statistics of each merge: inconsistency, and maxima over subtrees."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._runtime.arrays import FloatArray, Floats, Ints
from .._runtime.jit import helper, kernel
from .._runtime.job import SLICE, spans
from .._runtime.simd import maximum
from .tree import Tree, as_tree, subtree_max
from .validity import as_inconsistency

_HUGE = 2.0**700


@helper
def _sum_gaps(height: Floats, links: Ints, count: int, scale: float) -> tuple[float, float, float]:
    """The sum, squares and widest of the gaps from the first link, which do not cancel."""
    total = squares = widest = 0.0
    for link in range(1, count):
        gap = (height[np.uint64(links[link])] - height[np.uint64(links[0])]) * scale
        total, squares, widest = total + gap, squares + gap * gap, maximum(widest, abs(gap))
    return total, squares, widest


@kernel
def _describe_links(tree: Tree, depth: int, first: int, end: int, queue: Ints, R: Floats) -> None:
    n = len(tree.left) + 1
    for row in range(first, end):
        queue[0], done, count = row, 0, 1
        for _ in range(depth - 1):
            level_end = count
            for link in range(done, level_end):
                for child in (tree.left[queue[link]], tree.right[queue[link]]):
                    queue[count] = child - n
                    count += child >= n
            done = level_end
            if done == count:
                break
        unit, (total, squares, widest) = 1.0, _sum_gaps(tree.height, queue, count, 1.0)
        # Each row has its own scale, so that its squares stay in range whatever other rows hold.
        if widest > 1e100 or 0 < widest < 1e-100:
            unit = _HUGE if widest > 1 else 1 / _HUGE
            total, squares, _ = _sum_gaps(tree.height, queue, count, 1 / unit)
        shift = total / count
        deviation = math.sqrt(max(squares - total * shift, 0.0) / max(count - 1, 1))
        R[row, 0], R[row, 1], R[row, 2] = tree.height[row] + shift * unit, deviation * unit, count
        R[row, 3] = -shift / deviation if deviation > 0 else 0.0


def describe_links(tree: Tree, d: Any) -> Floats:
    if not (d >= 0 and d == np.floor(d)):
        raise ValueError("The second argument d must be a nonnegative integer value.")
    n, depth = tree.n, int(min(d, tree.n))
    R, queue = np.empty((n - 1, 4)), np.empty(n + 1, np.int64)
    for first, end in spans(n - 1, SLICE // min(n, 2 ** min(depth, 40))):
        _describe_links(tree, depth, first, end, queue, R)
    return R


def inconsistent(Z: ArrayLike, d: int = 2) -> FloatArray:
    """Compare each merge with the merges just below it.

    Parameters
    ----------
    Z : array-like of shape (n - 1, 4)
        A linkage matrix.
    d : int
        How many levels to take. The merge itself is the first, and its children are the second.

    Returns
    -------
    ndarray of shape (n - 1, 4)
        For each merge: the mean height of the merges taken, their sample standard deviation, their
        number, and how many standard deviations the merge lies above that mean (0 if they do not
        vary).

    Examples
    --------
    >>> Z = [[1, 2, 1, 2], [0, 3, 4, 3]]
    >>> inconsistent(Z).round(3).tolist()
    [[1.0, 0.0, 1.0, 0.0], [2.5, 2.121, 2.0, 0.707]]
    """
    return describe_links(as_tree(Z), d)


def maxdists(Z: ArrayLike) -> FloatArray:
    """For each merge, the greatest height in its subtree.

    Parameters
    ----------
    Z : array-like of shape (n - 1, 4)
        A linkage matrix.

    Returns
    -------
    ndarray of shape (n - 1,)
        One value for each row. It is the row's own height unless the tree has reversals.

    Examples
    --------
    >>> Z = [[0, 1, 3, 2], [2, 3, 2, 3]]  # the second merge is lower than the first
    >>> maxdists(Z).tolist()
    [3.0, 3.0]
    """
    tree = as_tree(Z)
    return subtree_max(tree, tree.height)


def maxinconsts(Z: ArrayLike, R: ArrayLike) -> FloatArray:
    """For each merge, the greatest inconsistency coefficient in its subtree.

    Parameters
    ----------
    Z : array-like of shape (n - 1, 4)
        A linkage matrix.
    R : array-like of shape (n - 1, 4)
        The result of `inconsistent` for this tree.

    Returns
    -------
    ndarray of shape (n - 1,)
        The greatest value in the last column of `R`, over each row and the rows below it.

    Examples
    --------
    >>> Z = [[1, 2, 1, 2], [0, 3, 4, 3]]
    >>> maxinconsts(Z, inconsistent(Z)).round(3).tolist()
    [0.0, 0.707]
    """
    return maxRstat(Z, R, 3)


def maxRstat(Z: ArrayLike, R: ArrayLike, i: int) -> FloatArray:
    """For each merge, the greatest value of column `i` of R in its subtree.

    Parameters
    ----------
    Z : array-like of shape (n - 1, 4)
        A linkage matrix.
    R : array-like of shape (n - 1, 4)
        The result of `inconsistent` for this tree.
    i : int
        A column of `R`, from 0 to 3.

    Returns
    -------
    ndarray of shape (n - 1,)
        The greatest value over each row and the rows below it.

    Examples
    --------
    >>> Z = [[1, 2, 1, 2], [0, 3, 4, 3]]
    >>> maxRstat(Z, inconsistent(Z), 0).tolist()
    [1.0, 2.5]
    """
    return max_statistic(as_tree(Z), R, i)


def max_statistic(tree: Tree, R: Any, i: int) -> Floats:
    matrix = as_inconsistency(R)
    if not isinstance(i, int | np.integer):
        raise TypeError("The third argument must be an integer.")
    if not 0 <= i <= 3:
        raise ValueError("i must be an integer between 0 and 3 inclusive.")
    if len(matrix) != tree.n - 1:
        raise ValueError(
            "The inconsistency matrix and linkage matrix each have a different number of rows."
        )
    return subtree_max(tree, matrix[:, i])
