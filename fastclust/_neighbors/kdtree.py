"""A kd-tree with eight children to a node, so that one vector holds all their bounds.

Centres are first put in kd order. Node i of level 0 is then the panel of centres 8i..8i+7, and node
i of each higher level holds the boxes of nodes 8i..8i+7 below. Each lane of a node is an entry.
"""

import math
from typing import NamedTuple

import numpy as np

from .._distance.tile import aligned_zeros, pack
from .._runtime.arrays import Floats, Ints
from .._runtime.jit import helper, kernel, wide
from .._runtime.job import Job, Span, spans
from .._runtime.simd import LANES, highest, load, lowest, window
from .centres import Centres, Unit, residual_at

_TASK = 1 << 15  # centres that one thread sorts at a time: their keys and order fit in L2


class KdTree(NamedTuple):
    low: Floats  # [node, feature, lane]; at level 0, the centres
    high: Floats
    variance: Floats  # by entry: the least below it; infinite if nothing is there
    inverse_mass: Floats  # by entry: the greatest below it
    label: Floats  # by entry: the label of everything below it, or -1
    level_start: Ints
    unit: Unit
    residual: Floats | None  # that of the centres at level 0, if they have one


@helper
def _widest_feature(position: Floats, order: Ints) -> int:
    feature, widest, step = 0, -1.0, max(len(order) // 32, 1)
    for k in range(position.shape[1]):
        total = squares = count = 0.0
        origin = position[order[0], k]
        for at in range(0, len(order), step):
            gap = position[np.uint64(order[at]), k] - origin
            total, squares, count = total + gap, squares + gap * gap, count + 1
        if squares * count - total * total > widest:
            feature, widest = k, squares * count - total * total
    return feature


@helper
def _partition(keys: Floats, order: Ints, low: int, high: int, pivot: float) -> int:
    """Move keys below the pivot to the front, without a branch. Returns where the rest start."""
    to = np.uint64(low)
    for at in range(np.uint64(low), np.uint64(high)):
        key, item = keys[at], order[at]
        keys[at], order[at] = keys[to], order[to]
        keys[to], order[to] = key, item
        to += np.uint64(key < pivot)
    return wide(to)


@helper
def _select(keys: Floats, order: Ints, count: int) -> None:
    """Put the `count` least keys first."""
    low, high, seed = 0, len(keys), len(keys)
    while low < count < high:
        seed = (seed * 1103515245 + 12345) & 0x7FFFFFFF
        third = (high - low) // 3
        at = low + (seed * third >> 31)
        a, b, c = keys[at], keys[at + third], keys[at + 2 * third]
        pivot = max(min(a, b), min(max(a, b), c))
        split = _partition(keys, order, low, high, pivot)
        if split == low:  # the pivot is the least key, so split off all its copies
            split = _partition(keys, order, low, high, np.nextafter(pivot, math.inf))
            if split >= count:
                return
        low, high = (split, high) if split < count else (low, split)


@kernel
def _halve(position: Floats, order: Ints, keys: Floats, span: Span, sizes: Ints) -> None:
    for size in sizes:
        for first in range(span[0], span[1] - size // 2, size):
            count = min(size, span[1] - first)
            run, run_keys = window(order, first, count), window(keys, span[0], count)
            feature = _widest_feature(position, run)
            for at in range(count):
                run_keys[at] = position[np.uint64(run[at]), feature]
            _select(run_keys, run, size // 2)


def kd_order(position: Floats, job: Job) -> Ints:
    n = len(position)
    order, keys = np.arange(n), np.empty(n)
    sizes = 1 << np.arange((n - 1).bit_length(), 3, -1)
    task = min(_TASK, 1 << max((n - 1).bit_length() - 1, 12))
    for stage in [*sizes[sizes > task, None], sizes[sizes <= task]]:
        job.map(
            "sorting",
            lambda span, stage=stage: _halve(position, order, keys, span, stage),  # type: ignore[misc]
            spans(n, int(stage.max(initial=task))),
        )
    return order


@helper
def _outward(residual: Floats | None, item: int, k: int, value: float, side: float) -> float:
    """A bound on one side, -1 or 1, of a centre's coordinate that covers its residual too."""
    if residual is None:
        return value
    beyond = side * residual[item // LANES, k, item % LANES] > 0
    return value + side * abs(value) * 2.0**-52 if beyond else value


@helper
def _enclose(tree: KdTree, entry: int, item: int) -> None:
    """Grow an entry's box to hold a centre."""
    node, lane = entry // LANES, entry % LANES
    for k in range(tree.low.shape[1]):
        x = tree.low[item // LANES, k, item % LANES]
        low = _outward(tree.residual, item, k, x, -1.0)
        high = _outward(tree.residual, item, k, x, 1.0)
        tree.low[node, k, lane] = min(tree.low[node, k, lane], low)
        tree.high[node, k, lane] = max(tree.high[node, k, lane], high)


@helper
def _enclose_residuals(tree: KdTree, residual: Floats | None, entry: int, leaf: int) -> None:
    if residual is not None:
        for item in range(leaf * LANES, (leaf + 1) * LANES):
            _enclose(tree, entry, item)


@kernel
def _fit(centres: Centres, tree: KdTree) -> None:
    (n, d), start = centres.position.shape, tree.level_start
    for entry in range(start[1] * LANES):
        item = min(entry, n - 1)
        tree.variance[entry] = centres.variance[item] if entry < n else math.inf
        tree.inverse_mass[entry], tree.label[entry] = centres.inverse_mass[item], item
        for k in range(d):
            tree.low[entry // LANES, k, entry % LANES] = centres.position[item, k]
    for level in range(1, len(start) - 1):
        high = tree.low if level == 1 else tree.high
        for entry in range(start[level] * LANES, start[level + 1] * LANES):
            wanted = start[level - 1] + entry - start[level] * LANES
            child = min(wanted, start[level] - 1)
            least = lowest(load(tree.variance, child * LANES))
            tree.variance[entry] = least if child == wanted else math.inf
            tree.inverse_mass[entry] = highest(load(tree.inverse_mass, child * LANES))
            tree.label[entry] = -1
            for k in range(d):
                tree.low[entry // LANES, k, entry % LANES] = lowest(load(tree.low[child, k], 0))
                tree.high[entry // LANES, k, entry % LANES] = highest(load(high[child, k], 0))
            if level == 1:
                _enclose_residuals(tree, tree.residual, entry, child)


def build_kdtree(centres: Centres) -> KdTree:
    """The tree of centres in their present order. It prunes well only if that is kd order."""
    counts = [-(-centres.n // LANES)]
    while counts[-1] > 1:
        counts.append(-(-counts[-1] // LANES))
    shape = sum(counts), centres.position.shape[1], LANES
    low, high = aligned_zeros(shape, np.float64), aligned_zeros(shape, np.float64)
    variance, inverse_mass, label = np.empty((3, shape[0] * LANES))
    residual = None if centres.residual is None else pack(centres.residual)
    tree = KdTree(
        low, high, variance, inverse_mass, label, np.cumsum([0, *counts]), centres.unit, residual
    )
    _fit(centres, tree)
    return tree


@kernel
def set_labels(tree: KdTree, labels: Ints) -> None:
    """Make searches skip all centres with the label of the query."""
    start = tree.level_start
    for entry in range(start[1] * LANES):
        tree.label[entry] = labels[min(entry, len(labels) - 1)]
    for level in range(1, len(start) - 1):
        for child in range(start[level - 1], start[level]):
            below = load(tree.label, child * LANES)
            entry = start[level] * LANES + child - start[level - 1]
            tree.label[entry] = lowest(below) if lowest(below) == highest(below) else -1


@helper
def _copy_residual(panels: Floats | None, centres: Centres, item: int, k: int) -> None:
    if panels is not None:
        panels[item // LANES, k, item % LANES] = residual_at(centres.residual, item, k)


@helper
def note_merge(tree: KdTree, centres: Centres, kept: int, gone: int) -> None:
    """Follow a merge. Boxes only grow, so the tree should be rebuilt now and then."""
    tree.variance[gone] = math.inf
    tree.variance[kept] = centres.variance[kept]
    tree.inverse_mass[kept] = centres.inverse_mass[kept]
    for k in range(centres.position.shape[1]):
        tree.low[kept // LANES, k, kept % LANES] = centres.position[kept, k]
        _copy_residual(tree.residual, centres, kept, k)
    for level in range(1, len(tree.level_start) - 1):
        for item in (gone, kept):
            child = item >> 3 * level
            entry = tree.level_start[level] * LANES + child
            below = (tree.level_start[level - 1] + child) * LANES
            tree.variance[entry] = lowest(load(tree.variance, below))
        _enclose(tree, entry, kept)
