"""From an engine's merges to SciPy's linkage matrix.

Engines emit rows of (an item in one cluster, an item in the other, height).
"""

import numpy as np

from .._runtime.arrays import Floats, Ints
from .._runtime.jit import compile_quickly, helper, kernel
from .._runtime.rows import take_rows
from .._runtime.simd import prefetch
from .._runtime.unionfind import find, number_sets, unite_all


@helper
def record(merges: Floats, step: int, first: int, second: int, height: float) -> None:
    merges[step, 0], merges[step, 1], merges[step, 2] = first, second, height


@kernel
def _rename(merges: Floats, item: Ints, out: Floats) -> None:
    for step in range(len(merges)):
        record(out, step, item[int(merges[step, 0])], item[int(merges[step, 1])], merges[step, 2])


def name_items(merges: Floats, item: Ints) -> Floats:
    """The same merges, with each number i replaced by item[i]."""
    out = np.empty_like(merges)
    _rename(merges, item, out)
    return out


@kernel
def raise_to_parts(merges: Floats, floor: Floats) -> None:
    """Keep rounding from putting a merge below its parts. A union goes by its first part's item."""
    for step in range(len(merges)):
        a, b = int(merges[step, 0]), int(merges[step, 1])
        merges[step, 2] = floor[a] = max(merges[step, 2], floor[a], floor[b])


def sort_by_height(merges: Floats) -> Floats:
    """A stable sort, so that equal heights keep the order in which they were found."""
    if len(merges) > 1000:
        # Sorting values is several times as fast as sorting indices. So each height gives its last
        # bits to its index, which leaves only heights that nearly tie out of order.
        last = (1 << len(merges).bit_length()) - 1
        keys = (merges[:, 2] + 0.0).view(np.int64) & ~last | np.arange(len(merges))
        keys.sort()
        merges = take_rows(merges, keys & last)
    return take_rows(merges, merges[:, 2].argsort(kind="stable"))


def number_joined(merges: Floats, n: int) -> Ints:
    """Each item's cluster after these merges, from 0 by first appearance."""
    parent = np.arange(n)
    unite_all(parent, merges[:, 0].astype(np.int64), merges[:, 1].astype(np.int64))
    return number_sets(parent)


def to_linkage(merges: Floats, keep_sides: bool = False) -> Floats:
    """Name clusters by node. The lower node comes first, unless `keep_sides`."""
    n = len(merges) + 1
    Z = np.empty((n - 1, 4))
    relabel(merges, np.empty(4 * n, np.int32), keep_sides, Z)
    return Z


@kernel
def relabel(merges: Floats, sets: Ints, keep_sides: bool, Z: Floats) -> None:
    # An item's parent, node and size share a cache line, so items go by four times their number.
    compile_quickly()
    n = len(merges) + 1
    for item in range(n):
        sets[4 * item], sets[4 * item + 1], sets[4 * item + 2] = 4 * item, item, 1
    for step in range(n - 1):
        for side in range(2 if n > 4096 else 0):  # fewer items are in the cache anyway
            prefetch(sets, 4 * int(merges[min(step + 16, n - 2), side]))
            prefetch(sets, sets[4 * int(merges[min(step + 8, n - 2), side])])
        a, b = find(sets, 4 * int(merges[step, 0])), find(sets, 4 * int(merges[step, 1]))
        left, right, size = sets[a + 1], sets[b + 1], sets[a + 2] + sets[b + 2]
        Z[step, 0] = left if keep_sides else min(left, right)
        Z[step, 1] = right if keep_sides else max(left, right)
        Z[step, 2], Z[step, 3] = merges[step, 2] + 0.0, size  # adding 0 clears a -0
        a, b = (a, b) if 2 * sets[a + 2] >= size else (b, a)
        sets[b], sets[a + 1], sets[a + 2] = a, n + step, size
