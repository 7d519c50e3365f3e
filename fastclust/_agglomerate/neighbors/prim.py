"""Prim's algorithm on a few edges, which gives them the order of SciPy's single linkage."""

import math

import numpy as np

from ..._runtime.arrays import Floats, Ints
from ..._runtime.jit import kernel
from ..heap import Heap, change, new_heap, remove
from ..merges import record, sort_by_height


@kernel
def _prim(edges: Floats, last: Ints, arcs: Ints, heap: Heap, merges: Floats) -> None:
    """The edges are sorted. A key orders them by height, and then by the point that they add."""
    n, rank = len(last), 0
    for edge in range(len(edges)):
        rank = rank if edges[edge, 2] == edges[rank, 2] else edge
        for side in range(2):  # each point's arcs are a linked list
            point, arc = int(edges[edge, side]), 2 * edge + side
            arcs[arc, 0], arcs[arc, 1], arcs[arc, 2] = last[point], edges[edge, 1 - side], rank
            last[point] = arc
    point = 0
    for step in range(n - 1):
        remove(heap, n - step, point)
        heap.place[point], arc = -1, last[point]
        while arc >= 0:
            other = arcs[arc, 1]
            key, at = float(arcs[arc, 2] * n + other), heap.place[other]
            if at >= 0 and key < heap.key[at]:
                change(heap, n - step - 1, other, key)
            arc = arcs[arc, 0]
        record(merges, step, point, heap.item[0], edges[int(heap.key[0]) // n, 2])
        point = heap.item[0]


def prim_order(edges: Floats, n: int) -> Floats:
    """SciPy's merges for a connected graph, by height."""
    edges, heap, merges = sort_by_height(edges), new_heap(n), np.empty((n - 1, 3))
    heap.key[:] = math.inf
    _prim(edges, np.full(n, -1), np.empty((2 * len(edges), 3), np.int64), heap, merges)
    return sort_by_height(merges)
