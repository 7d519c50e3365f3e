"""The farthest pair of two clusters, by branch and bound on their own subtrees.

Every merge so far is a node with the bounding box of its members. Two boxes limit how far apart any
pair can be, so the search opens little more than one path down each subtree.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from ..._distance.source import Source, condensed_starts
from ..._distance.stored import Stored
from ..._neighbors.centres import exact_score
from ..._runtime.arrays import Floats, Ints, read_only
from ..._runtime.jit import helper, kernel, subroutine, wide
from ..._runtime.job import Job
from ..._runtime.simd import maximum, minimum, sqrt
from .clusters import height_between, join


class Subtrees(NamedTuple):
    """Nodes are numbered as in a linkage matrix. A cluster goes by one of its items."""

    root: Ints  # by item
    made: Ints  # one value: the number of nodes
    parts: Ints  # by node
    height: Floats  # by node
    box: Floats  # [node, feature, (low, high)]
    stack: Floats  # scratch: two nodes and their bound, for each level of both subtrees

    def for_thread(self) -> Subtrees:
        return self._replace(stack=np.empty_like(self.stack))


def new_subtrees(position: Floats) -> Subtrees:
    n, d = position.shape
    box = np.empty((2 * n, d, 2))
    box[:n] = position[:, :, None]
    root, parts = np.arange(n, dtype=np.int32), np.empty((2 * n, 2), np.int32)
    return Subtrees(root, np.array([n]), parts, np.zeros(2 * n), box, np.empty((n, 3)))


@helper
def _bounds(box: Floats, a: int, b: int) -> tuple[float, float]:
    """What the greatest squared gap between two nodes is at least, and at most.

    Some pair spans the boxes along each axis. For two items the second is exact, summed as SciPy's.
    """
    least = most = 0.0
    x, y = np.uint64(a), np.uint64(b)
    for k in range(box.shape[1]):
        gap = maximum(box[x, k, 1] - box[y, k, 0], box[y, k, 1] - box[x, k, 0])
        least, most = maximum(least, gap * gap), most + gap * gap
    return least, most


@subroutine
def _farthest(trees: Subtrees, first: int, second: int, cutoff: float) -> float:
    """The greatest squared gap of two clusters, or any above the cutoff."""
    a, b, n = (
        wide(trees.root[np.uint64(first)]),
        wide(trees.root[np.uint64(second)]),
        len(trees.root),
    )
    (best, most), stack, depth = _bounds(trees.box, a, b), trees.stack, np.uint64(0)
    while best <= cutoff:
        if most > best and max(a, b) >= n:
            if b >= n and trees.height[np.uint64(b)] >= trees.height[np.uint64(a)]:
                a, b = b, a
            left, right = wide(trees.parts[np.uint64(a), 0]), wide(trees.parts[np.uint64(a), 1])
            on_left, on_right = _bounds(trees.box, left, b)[1], _bounds(trees.box, right, b)[1]
            a, most = left if on_left > on_right else right, maximum(on_left, on_right)
            stack[depth, 0], stack[depth, 1] = left + right - a, b
            stack[depth, 2] = minimum(on_left, on_right)
            depth += np.uint64(stack[depth, 2] > best)
            continue
        best = maximum(best, most)
        if depth == 0:
            break
        depth -= np.uint64(1)
        a, b, most = int(stack[depth, 0]), int(stack[depth, 1]), stack[depth, 2]
    return best


@exact_score.register
def _farthest_score(trees: Subtrees, a: int, b: int, cutoff: float) -> float:
    return _farthest(trees, a, b, cutoff)


@height_between.register
def _between_subtrees(trees: Subtrees, a: int, b: int) -> float:
    return sqrt(_farthest(trees, a, b, math.inf))


@join.register
def _join_subtrees(trees: Subtrees, kept: int, gone: int, height: float) -> None:
    node, a, b, box = trees.made[0], trees.root[kept], trees.root[gone], trees.box
    trees.parts[node, 0], trees.parts[node, 1], trees.height[node] = a, b, height
    for k in range(box.shape[1]):
        box[node, k, 0] = minimum(box[a, k, 0], box[b, k, 0])
        box[node, k, 1] = maximum(box[a, k, 1], box[b, k, 1])
    trees.root[kept], trees.made[0] = node, node + 1


@kernel
def _fill_row(trees: Subtrees, a: int, others: Ints, out: Floats) -> None:
    for at in range(len(others)):
        out[at] = height_between(trees, a, others[at])


def _row_of_farthest(trees: Subtrees, live: Ints, a: int) -> Floats:
    out = np.empty(len(live) - a - 1)
    _fill_row(trees.for_thread(), live[a], live[a + 1 :], out)
    return out


def farthest_matrix(trees: Subtrees, live: Ints, job: Job) -> Source:
    """The heights between the clusters of these items."""
    rows = job.map("cluster distances", partial(_row_of_farthest, trees, live), range(len(live)))
    return Stored(read_only(np.concatenate(rows)), condensed_starts(len(live)))
