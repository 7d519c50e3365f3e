"""A binary min-heap of items whose keys can change.

Which of two equal keys comes out first decides tied centroid and median trees, so every comparison
is as in SciPy's: strict, and preferring the left child.
"""

from typing import NamedTuple

import numpy as np

from .._runtime.arrays import Floats, Ints
from .._runtime.jit import helper, subroutine


class Heap(NamedTuple):
    """The caller keeps the count of items."""

    key: Floats  # by place
    item: Ints  # by place
    place: Ints  # by item


def new_heap(n: int) -> Heap:
    return Heap(np.empty(n), np.arange(n), np.arange(n))


@subroutine
def sift(heap: Heap, count: int, at: int, item: int, key: float, may_rise: bool) -> None:
    """Put `item` at place `at`, then move it to where its key belongs."""
    while True:
        other = (at - 1) >> 1
        if not (may_rise and at > 0 and heap.key[other] > key):
            other = 2 * at + 1
            if other + 1 < count:
                other += heap.key[other + 1] < heap.key[other]
            if other >= count or not heap.key[other] < key:
                break
        heap.key[at], heap.item[at] = heap.key[other], heap.item[other]
        heap.place[heap.item[at]] = at
        at = other
    heap.key[at], heap.item[at], heap.place[item] = key, item, at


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
