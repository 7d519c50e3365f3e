"""The edges between live clusters: a hash table by their ends, and each cluster's heap of them.

A heap's node stands for one end of an edge. Its key says how near the other end was when the node
was made, in a form that the heap's own cluster does not change by growing. No merge brings the
other end nearer, so a key stays a bound, and is checked only when it reaches the top.
"""

from typing import NamedTuple

import numpy as np

from ..._runtime.arrays import Floats, Ints
from ..._runtime.jit import helper, wide
from ..._runtime.simd import prefetch

# An edge and a node each fill half a cache line, which is seen as floats and as integers.
SHARE, SUM = range(2)  # of both: the weight of the stored pairs, and their weighted distances
_KEY = 2  # of an edge, as int64: its ends, or 0 if the slot is empty
STAMP = 6  # of an edge, as int32, for each end: when the other end last changed before its node
CHILD, SIBLING, OTHER = range(4, 7)  # of a node, as int32
NONE = -1


class Edges(NamedTuple):
    value: Floats
    key: Ints
    stamp: Ints
    node: Floats
    link: Ints
    absent: float


def new_edges(count: int, absent: float) -> Edges:
    slots, nodes = np.zeros((3 * count // 2 + 8, 4)), np.empty((2 * count, 4))
    return Edges(
        slots, slots.view(np.int64), slots.view(np.int32), nodes, nodes.view(np.int32), absent
    )


def memory_for(count: int) -> int:
    return 32 * (3 * count // 2 + 2 * count)


@helper
def _key(a: int, b: int) -> int:
    return (wide(min(a, b)) << 32) + max(a, b)


@helper
def _home(e: Edges, key: int) -> int:
    mixed = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
    return wide((mixed >> np.uint64(32)) * np.uint64(len(e.key)) >> np.uint64(32))


@helper
def expect(e: Edges, a: int, b: int) -> None:
    """Start fetching the edge between two clusters."""
    prefetch(e.key, 4 * _home(e, _key(a, b)))


@helper
def slot_of(e: Edges, a: int, b: int) -> int:
    """Where the edge between two clusters is, or would go."""
    key = _key(a, b)
    slot = _home(e, key)
    while e.key[np.uint64(slot), _KEY] != key and e.key[np.uint64(slot), _KEY] != 0:
        slot = slot + 1 if slot + 1 < len(e.key) else 0
    return slot


@helper
def exists(e: Edges, slot: int) -> bool:
    return e.key[np.uint64(slot), _KEY] != 0


@helper
def put(e: Edges, slot: int, a: int, b: int, share: float, total: float) -> None:
    at = np.uint64(slot)
    e.key[at, _KEY], e.value[at, SHARE], e.value[at, SUM] = _key(a, b), share, total


@helper
def delete(e: Edges, slot: int) -> None:
    """Move later edges up into the gap, as far as their searches would still find them."""
    count, later = len(e.key), slot
    while True:
        later = later + 1 if later + 1 < count else 0
        if not exists(e, later):
            break
        from_home, from_gap = later - _home(e, e.key[np.uint64(later), _KEY]), later - slot
        if from_home + count * (from_home < 0) >= from_gap + count * (from_gap < 0):
            for field in range(4):
                e.key[np.uint64(slot), field] = e.key[np.uint64(later), field]
            slot = later
    e.key[np.uint64(slot), _KEY] = 0


@helper
def meld(e: Edges, first: int, second: int) -> int:
    """Join two pairing heaps (Fredman and others 1986), and return the top."""
    if first == NONE or second == NONE:
        return max(first, second)
    a, b = np.uint64(first), np.uint64(second)
    # As differences, since absent could dwarf the distances that decide between equal shares.
    if (e.node[b, SHARE] - e.node[a, SHARE]) * e.absent > e.node[b, SUM] - e.node[a, SUM]:
        a, b = b, a
    e.link[b, SIBLING], e.link[a, CHILD] = e.link[a, CHILD], b
    return wide(a)


@helper
def push(e: Edges, top: int, node: int, other: int, share: float, total: float) -> int:
    at = np.uint64(node)
    e.node[at, SHARE], e.node[at, SUM] = share, total
    e.link[at, CHILD], e.link[at, SIBLING], e.link[at, OTHER] = NONE, NONE, other
    return meld(e, top, node)


@helper
def pop(e: Edges, top: int) -> int:
    """The top of the heap without this one."""
    node, pairs = wide(e.link[np.uint64(top), CHILD]), NONE
    while node != NONE:
        second = wide(e.link[np.uint64(node), SIBLING])
        following = NONE if second == NONE else wide(e.link[np.uint64(second), SIBLING])
        pair = meld(e, node, second)
        e.link[np.uint64(pair), SIBLING], pairs, node = pairs, pair, following
    top = NONE
    while pairs != NONE:
        following = wide(e.link[np.uint64(pairs), SIBLING])
        e.link[np.uint64(pairs), SIBLING] = NONE
        top, pairs = meld(e, top, pairs), following
    return top
