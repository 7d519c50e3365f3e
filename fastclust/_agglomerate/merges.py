"""From an engine's merges to SciPy's linkage matrix.

Engines emit rows of (an item in one cluster, an item in the other, height).
"""

import numpy as np

from .._runtime.arrays import Floats, Ints
from .._runtime.jit import helper, kernel
from .._runtime.unionfind import find


@helper
def record(merges: Floats, step: int, first: int, second: int, height: float) -> None:
    merges[step, 0], merges[step, 1], merges[step, 2] = first, second, height


def sort_by_height(merges: Floats) -> Floats:
    """A stable sort, so that equal heights keep the order in which they were found."""
    heights = merges[:, 2]
    if len(merges) > 1000:  # the unstable sort is much faster, and as good without ties
        ordered = merges.take(heights.argsort(), axis=0)
        if (ordered[1:, 2] > ordered[:-1, 2]).all():
            return ordered
    return merges.take(heights.argsort(kind="stable"), axis=0)


def to_linkage(merges: Floats, keep_sides: bool = False) -> Floats:
    """Name clusters by node. The lower node comes first, unless `keep_sides`."""
    n = len(merges) + 1
    Z = np.empty((n - 1, 4))
    _relabel(merges, np.empty((3, n), np.int64), keep_sides, Z)
    return Z


@kernel
def _relabel(merges: Floats, scratch: Ints, keep_sides: bool, Z: Floats) -> None:
    parent, node, size = scratch[0], scratch[1], scratch[2]
    n = len(parent)
    for item in range(n):
        parent[item], node[item], size[item] = item, item, 1
    for step in range(n - 1):
        a, b = find(parent, int(merges[step, 0])), find(parent, int(merges[step, 1]))
        left, right = node[a], node[b]
        Z[step, 0] = left if keep_sides else min(left, right)
        Z[step, 1] = right if keep_sides else max(left, right)
        a, b = (a, b) if size[a] >= size[b] else (b, a)
        parent[b], node[a] = a, n + step
        size[a] += size[b]
        Z[step, 2], Z[step, 3] = merges[step, 2] + 0.0, size[a]  # adding 0 clears a -0
