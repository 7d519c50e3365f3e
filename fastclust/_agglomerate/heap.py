"""A binary min-heap of items whose keys can change.

Which of two equal keys comes out first decides tied centroid and median trees, so every comparison
is as in SciPy's: strict, and preferring the left child.
"""

from typing import NamedTuple

import numpy as np

from .._runtime.arrays import Floats, Ints
from .._runtime.jit import helper


class Heap(NamedTuple):
    """The caller keeps the count of items."""

    key: Floats  # by place
    item: Ints  # by place
    place: Ints  # by item


def new_heap(n: int) -> Heap:
    return Heap(np.empty(n), np.arange(n), np.arange(n))


@helper
def _put(heap: Heap, at: int, item: int, key: float) -> None:
    heap.key[np.uint64(at)], heap.item[np.uint64(at)], heap.place[np.uint64(item)] = key, item, at


@helper
def sift(heap: Heap, count: int, at: int, item: int, key: float, may_rise: bool) -> None:
    """Put `item` at place `at`, then move it to where its key belongs."""
    keys = heap.key
    while may_rise and at > 0 and keys[np.uint64((at - 1) >> 1)] > key:
        above = (at - 1) >> 1
        _put(heap, at, heap.item[np.uint64(above)], keys[np.uint64(above)])
        at = above
    while 2 * at + 1 < count:
        left, right = 2 * at + 1, min(2 * at + 2, count - 1)
        below = left + (keys[np.uint64(right)] < keys[np.uint64(left)])
        if not keys[np.uint64(below)] < key:
            break
        _put(heap, at, heap.item[np.uint64(below)], keys[np.uint64(below)])
        at = below
    _put(heap, at, item, key)


@helper
def heapify(heap: Heap, count: int) -> None:
    for at in range(count // 2 - 1, -1, -1):
        sift(heap, count, at, heap.item[at], heap.key[at], False)


@helper
def change(heap: Heap, count: int, item: int, key: float) -> None:
    sift(heap, count, heap.place[item], item, key, True)


@helper
def remove(heap: Heap, count: int, item: int) -> None:
    """Take an item out, leaving count - 1."""
    sift(heap, count - 1, heap.place[item], heap.item[count - 1], heap.key[count - 1], True)
