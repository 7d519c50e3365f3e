"""Exact search of the kd-tree, for centres that are in it."""

import math

import numpy as np

from .._distance.tile import operands
from .._runtime.arrays import Floats, Ints
from .._runtime.jit import helper, kernel
from .._runtime.job import SLICE, Job, Span, spans
from .._runtime.simd import (
    LANES,
    Vec,
    bits,
    first_bit,
    lane_numbers,
    load,
    lowest,
    maximum,
    minimum,
    store,
    where,
)
from .centres import Centres, settle, to_score
from .kdtree import KdTree
from .lists import Lists, clear, finish, offer


def new_trail() -> Floats:
    """Scratch for `walk`: at each level, the bounds of the children that are still to visit."""
    return np.empty(16 * LANES)


@helper
def _gap_to_centres(residual: Floats | None, gap: Vec, item: int, node: int, k: int) -> Vec:
    if residual is None:
        return gap
    return gap + (residual[item >> 3, k, item & 7] - load(residual[node, k], 0))


@helper
def _gap_to_boxes(residual: Floats | None, x: Vec, low: Vec, high: Vec, item: int, k: int) -> Vec:
    if residual is None:
        return x - minimum(maximum(x, low), high)
    rest = residual[item >> 3, k, item & 7]
    return maximum(maximum((low - x) - rest, (x - high) + rest), 0.0)


@helper
def _bounds(tree: KdTree, position: Floats, item: int, node: int, is_leaf: bool) -> Vec:
    """Lower bounds on the scores of a node's entries. A leaf's are exact, and summed as SciPy's."""
    first = node * LANES
    squares = minimum(load(tree.inverse_mass, first), 0.0)
    if is_leaf:
        for k in range(position.shape[1]):
            x, y = operands(position, (item, tree.low, node), k)
            gap = _gap_to_centres(tree.residual, x - y, item, node, k)
            squares = squares + gap * gap
    else:
        for k in range(position.shape[1]):
            x, low = operands(position, (item, tree.low, node), k)
            high = operands(position, (item, tree.high, node), k)[1]
            gap = _gap_to_boxes(tree.residual, x, low, high, item, k)
            squares = squares + gap * gap
    variance = load(tree.variance, first) + tree.variance[np.uint64(item)]
    scores = (squares + variance) / (
        load(tree.inverse_mass, first) + tree.inverse_mass[np.uint64(item)]
    )
    return where(load(tree.label, first) == tree.label[np.uint64(item)], math.inf, scores)


@helper
def walk(
    tree: KdTree, centres: Centres, item: int, within: float, lists: Lists, trail: Floats
) -> int:
    """List afresh a centre's nearest up to a height. Returns the number of nodes visited.

    The walk starts in the centre's own leaf and climbs, going down nearest first at each ancestor.
    """
    clear(lists, item, to_score(tree.unit, within))
    level = top = visits = 0
    position = centres.position
    node, own, start = item >> 3, np.uint64(item), tree.level_start
    while top < len(start) - 1:
        leaves, first_leaf = 1, node
        if level > 0:
            bounds = _bounds(tree, position, item, start[np.uint64(level)] + node, False)
            if level == top:
                bounds = where(lane_numbers() == (item >> 3 * top & 7), math.inf, bounds)
            store(trail, level * LANES, bounds)
            # Leaves are so cheap that ordering them would cost more than it saves.
            leaves, first_leaf = bits(bounds < lists.limit[own]) * (level == 1), node * LANES
            visits += 1
        while leaves:
            leaf = first_leaf + first_bit(leaves)
            leaves &= leaves - 1
            scores = _bounds(tree, position, item, leaf, True)
            close = bits(scores < lists.limit[own])
            visits += 1
            if close:
                store(trail, 0, scores)
                while close:
                    other, score = leaf * LANES + first_bit(close), trail[first_bit(close)]
                    score = settle(centres.contents, item, other, score, lists.limit[own])
                    offer(lists, item, other, score)
                    close &= close - 1
                leaves &= bits(load(trail, LANES) < lists.limit[own])
        if level <= 1:
            level, node = level + 1, node >> 3
        while level <= top:
            bounds = load(trail, level * LANES)
            if bits(bounds < lists.limit[own]):
                child = first_bit(bits(bounds == lowest(bounds)))
                store(trail, level * LANES, where(lane_numbers() == child, math.inf, bounds))
                level, node = level - 1, node * LANES + child
                break
            level, node = level + 1, node >> 3
        top = max(top, level)
    finish(lists, item, tree.unit)
    return visits


@kernel
def search_some(
    tree: KdTree, centres: Centres, items: Ints, limits: Floats, lists: Lists, trail: Floats
) -> int:
    visits = 0
    for at in range(len(items)):
        visits += walk(tree, centres, items[at], limits[at], lists, trail)
    return visits


def search_tree(
    tree: KdTree, centres: Centres, items: Ints, limits: Floats, lists: Lists, job: Job
) -> int:
    """Fill the lists of `items` afresh, with neighbours up to the heights in `limits`."""
    n, d = centres.position.shape
    # Beyond a few dimensions a walk may visit most of the tree.
    step = min(4 * SLICE // (min(n, 64 << min(d, 30)) * d), max(len(items) // 16, 256))

    def search(span: Span) -> int:
        part = slice(*span)
        own = centres._replace(contents=centres.contents and centres.contents.for_thread())
        return search_some(tree, own, items[part], limits[part], lists, new_trail())

    return sum(job.map("neighbours", search, spans(len(items), step)))
