"""The eight nearest of every centre in few columns, by one walk for each leaf of the kd-tree.

A leaf's centres share most of their neighbours. Each takes one lane of a vector, so a candidate
enters all their lists at once and without a branch.
"""

import math
from typing import NamedTuple

import numpy as np

from .._distance.tile import aligned_zeros
from .._runtime.arrays import Floats
from .._runtime.jit import compile_quickly, helper, kernel
from .._runtime.job import Job, Span, spans
from .._runtime.simd import (
    LANES,
    Vec,
    bits,
    filled,
    first_bit,
    highest,
    lane_numbers,
    load,
    maximum,
    minimum,
    store,
    where,
    window,
)
from .centres import to_score
from .kdtree import KdTree
from .lists import Lists, finish, new_lists
from .walk import bounds_of, limit_of, may_use, new_trail, traverse, visit

_CELLS = LANES * LANES


class _Leaf(NamedTuple):
    """Each array is a few vectors, whose lanes are the leaf's centres."""

    home: int
    value: Floats  # by rank
    neighbor: Floats  # by rank
    limit: Floats
    scores: Floats  # scratch, by candidate


@limit_of.register
def _widest_limit(query: _Leaf) -> float:
    return highest(load(query.limit, 0))


@helper
def _score(tree: KdTree, query: _Leaf, squares: Vec, entry: int) -> Vec:
    own, other = query.home * LANES, np.uint64(entry)
    variance = load(tree.variance, own) + tree.variance[other]
    scores = (squares + variance) / (load(tree.inverse_mass, own) + tree.inverse_mass[other])
    return where(load(tree.label, own) == tree.label[other], math.inf, scores)


@bounds_of.register
def _between_boxes(query: _Leaf, tree: KdTree, node: int) -> Vec:
    own, first = np.uint64(tree.level_start[1] * LANES + query.home), node * LANES
    parent, lane, squares = own >> np.uint64(3), own & np.uint64(7), filled(lane_numbers(), 0.0)
    for k in range(tree.low.shape[1]):
        above = load(tree.low[np.uint64(node), k], 0) - tree.high[parent, k, lane]
        below = tree.low[parent, k, lane] - load(tree.high[np.uint64(node), k], 0)
        gap = maximum(maximum(above, below), 0.0)
        squares = squares + gap * gap
    variance = load(tree.variance, first) + tree.variance[own]
    return (squares + variance) / (load(tree.inverse_mass, first) + tree.inverse_mass[own])


@may_use.register
def _near_any(query: _Leaf, tree: KdTree, entry: int) -> bool:
    node, lane, squares = np.uint64(entry >> 3), np.uint64(entry & 7), filled(lane_numbers(), 0.0)
    for k in range(tree.low.shape[1]):
        x = load(tree.low[np.uint64(query.home), k], 0)
        gap = x - minimum(maximum(x, tree.low[node, k, lane]), tree.high[node, k, lane])
        squares = squares + gap * gap
    return bits(_score(tree, query, squares, entry) < load(query.limit, 0)) != 0


@helper
def _insert(query: _Leaf, score: Vec, other: float) -> None:
    """Move down a rank whatever the new score is below."""
    carried, index = score, filled(score, other)
    for at in range(0, _CELLS, LANES):
        value, neighbor = load(query.value, at), load(query.neighbor, at)
        moves = score < value
        # Adding 0 keeps LLVM from storing through a mask, which is slow.
        store(query.value, at, minimum(carried, value) + 0.0)
        store(query.neighbor, at, where(moves, index, neighbor) + 0.0)
        carried, index = maximum(score, value), where(moves, neighbor, other)


@visit.register
def _insert_leaf(query: _Leaf, tree: KdTree, leaf: int) -> bool:
    close, limit = 0, load(query.limit, 0)
    for lane in range(LANES):
        squares = filled(limit, 0.0)
        for k in range(tree.low.shape[1]):
            gap = load(tree.low[np.uint64(query.home), k], 0) - tree.low[np.uint64(leaf), k, lane]
            squares = squares + gap * gap
        scores = _score(tree, query, squares, leaf * LANES + lane)
        store(query.scores, lane * LANES, where(scores < limit, scores, math.inf))
        close |= (bits(scores < limit) != 0) << lane
    while close:
        lane, close = first_bit(close), close & (close - 1)
        _insert(query, load(query.scores, lane * LANES), float(leaf * LANES + lane))
    store(query.limit, 0, minimum(load(query.value, _CELLS - LANES), limit) + 0.0)
    return True


@kernel
def _list_leaves(
    tree: KdTree, leaves: Span, within: float, lists: Lists, trail: Floats, scratch: Floats
) -> None:
    compile_quickly()
    n = len(lists.value) // LANES
    value, neighbor = window(scratch, 0, _CELLS), window(scratch, _CELLS, _CELLS)
    scores, limit = window(scratch, 2 * _CELLS, _CELLS), window(scratch, 3 * _CELLS, LANES)
    for home in range(leaves[0], leaves[1]):
        count = min(n - home * LANES, LANES)
        for at in range(0, _CELLS, LANES):
            store(value, at, filled(lane_numbers(), math.inf))
            store(neighbor, at, filled(lane_numbers(), 0.0))
        ceiling = filled(lane_numbers(), to_score(tree.unit, within))
        store(limit, 0, where(lane_numbers() < count, ceiling, 0.0))
        traverse(_Leaf(home, value, neighbor, limit, scores), tree, home, trail)
        for lane in range(count):
            item = home * LANES + lane
            for rank in range(LANES):
                entry, cell = np.uint64(item * LANES + rank), np.uint64(rank * LANES + lane)
                lists.value[entry], lists.neighbor[entry] = value[cell], neighbor[cell]
            lists.limit[item] = limit[lane]
            finish(lists, item, tree.unit)


def list_by_leaves(tree: KdTree, n: int, within: float, job: Job) -> Lists:
    """For a tree of centres that have neither residuals nor contents."""
    lists = new_lists(n, LANES, cleared=False)

    def search(leaves: Span) -> None:
        _list_leaves(tree, leaves, within, lists, new_trail(), aligned_zeros((4096,), np.float64))

    job.map("neighbours", search, spans(-(-n // LANES), min(max(n // 64, 256), 4096)))
    return lists
