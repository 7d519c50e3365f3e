"""Exact search of the kd-tree, for centres that are in it."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._distance.tile import operands
from .._runtime.arrays import Floats, Ints
from .._runtime.jit import generic, helper, kernel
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
    """Scratch: at each level, the bounds of the children still to visit; at 0, a leaf's scores."""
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


@generic
def limit_of(query: Any) -> Any:
    """The score from which nothing is of use to the query."""


@generic
def bounds_of(query: Any, tree: KdTree, node: int) -> Any:
    """Lower bounds on the scores in each child of a node."""


@generic
def may_use(query: Any, tree: KdTree, entry: int) -> Any:
    """A second look at a child whose bound is below the limit."""


@generic
def visit(query: Any, tree: KdTree, leaf: int) -> Any:
    """Take in a leaf's centres, and say whether any was of use."""


@helper
def traverse(query: Any, tree: KdTree, home: int, trail: Floats) -> int:
    """Visit every leaf that may be of use. Returns the number of nodes visited.

    This starts in the query's own leaf and climbs, going down nearest first at each ancestor.
    """
    level = top = visits = 0
    node, start = home, tree.level_start
    while top < len(start) - 1:
        leaves, first_leaf = 1, node
        if level > 0:
            bounds = bounds_of(query, tree, start[np.uint64(level)] + node)
            if level == top:
                bounds = where(lane_numbers() == (home >> 3 * top - 3 & 7), math.inf, bounds)
            store(trail, level * LANES, bounds)
            # Leaves are so cheap that ordering them would cost more than it saves.
            leaves, first_leaf = bits(bounds < limit_of(query)) * (level == 1), node * LANES
            visits += 1
        while leaves:
            leaf = first_leaf + first_bit(leaves)
            leaves &= leaves - 1
            visits += 1
            if (level == 0 or may_use(query, tree, start[1] * LANES + leaf)) and visit(
                query, tree, leaf
            ):
                leaves &= bits(load(trail, LANES) < limit_of(query))
        if level <= 1:
            level, node = level + 1, node >> 3
        while level <= top:
            bounds = load(trail, level * LANES)
            if not bits(bounds < limit_of(query)):
                level, node = level + 1, node >> 3
                continue
            child = first_bit(bits(bounds == lowest(bounds)))
            store(trail, level * LANES, where(lane_numbers() == child, math.inf, bounds))
            if may_use(query, tree, (start[np.uint64(level)] + node) * LANES + child):
                level, node = level - 1, node * LANES + child
                break
        top = max(top, level)
    return visits


class _One(NamedTuple):
    centres: Centres
    item: int
    lists: Lists
    scores: Floats  # scratch


@limit_of.register
def _own_limit(query: _One) -> float:
    return query.lists.limit[np.uint64(query.item)]


@bounds_of.register
def _own_bounds(query: _One, tree: KdTree, node: int) -> Vec:
    return _bounds(tree, query.centres.position, query.item, node, False)


@may_use.register
def _always(query: _One, tree: KdTree, entry: int) -> bool:
    return True


@visit.register
def _offer_leaf(query: _One, tree: KdTree, leaf: int) -> bool:
    scores = _bounds(tree, query.centres.position, query.item, leaf, True)
    close = bits(scores < limit_of(query))
    if not close:
        return False
    store(query.scores, 0, scores)
    while close:
        other, score = leaf * LANES + first_bit(close), query.scores[np.uint64(first_bit(close))]
        score = settle(query.centres.contents, query.item, other, score, limit_of(query))
        offer(query.lists, query.item, other, score)
        close &= close - 1
    return True


@helper
def walk(
    tree: KdTree, centres: Centres, item: int, within: float, lists: Lists, trail: Floats
) -> int:
    """List afresh a centre's nearest up to a height. Returns the number of nodes visited."""
    clear(lists, item, to_score(tree.unit, within))
    visits = traverse(_One(centres, item, lists, trail), tree, item >> 3, trail)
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
