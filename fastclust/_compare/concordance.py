"""Goodman and Kruskal's gamma of two trees, in O(n^2) time and O(n) memory.

The table of pairs by their levels in the two trees is swept one row of the first tree at a time.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._runtime.arrays import Floats, Ints
from .._runtime.jit import kernel
from .._runtime.job import SLICE, Job, spans
from .._tree.tree import Layout, Tree, lay_out
from .correlation import levels
from .pairing import Labels, as_pair


class _Sweep(NamedTuple):
    members: Ints  # by node of the second tree: leaves from the left child + (from the right << 32)
    joined: Floats  # by level of the second tree: pairs of the first tree's current level
    earlier: Floats  # by level of the second tree: pairs of its earlier levels
    counts: Floats  # by level of the first tree: concordant and discordant pairs of pairs


@kernel
def _sweep(
    one: Tree, layout: Layout, level_one: Ints, two: Tree, level_two: Ints, s: _Sweep, rows: Any
) -> None:
    n = len(layout.order)
    for row in range(rows[0], rows[1]):
        first, middle = layout.first[n + row], layout.first[one.right[row]]
        end = first + one.size[n + row]
        for at in range(first, end):
            s.members[layout.order[at]] = 1 if at < middle else 1 << 32
        for k in range(n - 1):
            a, b = s.members[np.uint64(two.left[k])], s.members[np.uint64(two.right[k])]
            s.members[np.uint64(n + k)] = a + b
            pairs = (a & 0xFFFFFFFF) * (b >> 32) + (a >> 32) * (b & 0xFFFFFFFF)
            s.joined[np.uint64(level_two[k])] += pairs
        for at in range(first, end):
            s.members[layout.order[at]] = 0
        if row == n - 2 or level_one[row + 1] != level_one[row]:
            concordant = discordant = earlier_below = joined_below = 0.0
            for k in range(len(s.joined)):
                concordant += s.joined[k] * earlier_below
                discordant += s.earlier[k] * joined_below
                earlier_below += s.earlier[k]
                joined_below += s.joined[k]
                s.earlier[k] += s.joined[k]
                s.joined[k] = 0.0
            s.counts[0, level_one[row]], s.counts[1, level_one[row]] = concordant, discordant


def count_concordance(first: Tree, second: Tree, job: Job) -> tuple[float, float]:
    """Concordant and discordant pairs of pairs: floats, as they can pass 2 ** 63."""
    n, layout, one, two = first.n, lay_out(first), levels(first), levels(second)
    state = _Sweep(
        np.zeros(2 * n - 1, np.int64),
        np.zeros(two[-1] + 1),
        np.zeros(two[-1] + 1),
        np.zeros((2, n)),
    )
    with job.bar("counting", n - 1) as bar:
        for rows in spans(n - 1, SLICE // n):
            _sweep(first, layout, one, second, two, state, rows)
            bar.update(rows[1] - rows[0])
    concordant, discordant = state.counts.sum(axis=1).tolist()
    return concordant, discordant


def goodman_kruskal_gamma(
    Z1: ArrayLike, Z2: ArrayLike, *, labels: Labels = None, progress: bool = False
) -> float:
    """Goodman and Kruskal's gamma of the levels at which pairs of leaves merge in two trees.

    Levels are those of `bakers_gamma`. This takes O(n^2) time.

    Parameters
    ----------
    Z1, Z2 : array-like of shape (n - 1, 4)
        Two linkage matrices over the same observations.
    labels : pair of sequences, optional
        The names of the observations of each tree, by which leaves are then matched. By default
        leaf i is matched with leaf i.
    progress : bool
        Show a progress bar. This needs tqdm.

    Returns
    -------
    float
        (C - D) / (C + D), where C pairs of pairs merge in the same order in both trees and D in
        opposite orders. Those tied in either tree are left out, and the result is NaN if all are.

    Examples
    --------
    >>> Z1 = [[0, 1, 1, 2], [2, 3, 2, 2], [4, 5, 4, 4]]
    >>> Z2 = [[0, 1, 1, 2], [2, 4, 2, 3], [3, 5, 4, 4]]
    >>> round(goodman_kruskal_gamma(Z1, Z2), 3)
    0.429
    """
    concordant, discordant = count_concordance(*as_pair(Z1, Z2, labels), Job(progress=progress))
    untied = concordant + discordant
    return (concordant - discordant) / untied if untied else math.nan
