"""Centroid and median linkage in space: always merge the closest pair, found with a heap.

Each cluster's list bounds its distance to the clusters that have not changed since it was made. For
any pair, the newer list covers it. So a merge need only give the new cluster a list.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..._neighbors.centres import centre_height
from ..._neighbors.lists import Lists, clear, front, offer
from ..._neighbors.lookup import follow, look_up
from ..._runtime.arrays import Floats, Ints
from ..._runtime.jit import helper, kernel, wide
from ..._runtime.simd import maximum
from ..heap import Heap, change, heapify, new_heap, remove
from ..margin import Margin, tie_bound, watches_ties
from ..merges import record
from ..rules import update
from .clusters import Geometric, join, keeper_first

DONE, YOUNG = range(2)
_GONE = 1 << 62


class Queue(NamedTuple):
    """Time is counted in merges."""

    state: Ints
    heap: Heap
    changed: Ints  # by slot: when, or _GONE
    listed: Ints  # by slot: when its list was made
    young: Ints  # slots that have changed
    most_young: int  # with more than these, searching is cheaper than comparing with them all
    old_entries: Ints  # scratch
    merges: Floats


def new_queue(lists: Lists, most_young: int) -> Queue:
    n = lists.n
    queue = Queue(
        state=np.zeros(2, np.int64),
        heap=new_heap(n),
        changed=np.zeros(n, np.int64),
        listed=np.zeros(n, np.int64),
        young=np.empty(n, np.int64),
        most_young=most_young,
        old_entries=np.empty(2 * lists.k + n, np.int64),
        merges=np.empty((n, 3)),
    )
    _start(lists, queue.heap)
    return queue


@kernel
def _start(lists: Lists, heap: Heap) -> None:
    for a in range(len(heap.key)):
        heap.key[a] = min(lists.value[front(lists, a)], lists.limit[a])
    heapify(heap, len(heap.key))


@helper
def _valid_front(lists: Lists, queue: Queue, a: int) -> int:
    """The least entry whose cluster has not changed."""
    while True:
        entry = front(lists, a)
        if (
            lists.value[entry] == math.inf
            or queue.changed[lists.neighbor[entry]] <= queue.listed[a]
        ):
            return entry
        lists.value[entry] = math.inf


@helper
def _inherit(clusters: Geometric, lists: Lists, queue: Queue, a: int, b: int, limit: float) -> None:
    """List a new cluster's neighbours from its parts' lists and the clusters that have changed."""
    count, young, candidates = 0, 0, queue.old_entries
    for owner in (a, b):
        for entry in range(owner * lists.k, (owner + 1) * lists.k):
            other = lists.neighbor[entry]
            if lists.value[entry] < math.inf and queue.changed[other] == 0:
                candidates[count], queue.changed[other] = other, -1  # so that it is taken once
                count += 1
    for at in range(queue.state[YOUNG]):
        if queue.changed[queue.young[at]] != _GONE:
            queue.young[young] = candidates[count + young] = queue.young[at]
            young += 1
    queue.state[YOUNG] = young
    clear(lists, a, limit)
    for at in range(count + young):
        other = candidates[at]
        queue.changed[other] = max(queue.changed[other], 0)
        if other != a:
            offer(lists, a, other, centre_height(clusters.centres, a, other))
    queue.listed[a] = queue.state[DONE]


@helper
def _merge(
    clusters: Geometric, lookup: Any, lists: Lists, queue: Queue, a: int, b: int, height: float
) -> None:
    state, size = queue.state, clusters.size
    limit = update(clusters.rule, lists.limit[a], lists.limit[b], height, size[a], size[b], 1.0)
    join(clusters, a, b, height)
    follow(lookup, clusters.centres, a, b)
    record(queue.merges, state[DONE], a, b, height)
    state[DONE] += 1
    if queue.changed[a] == 0:
        queue.young[state[YOUNG]] = a
        state[YOUNG] += 1
    queue.changed[a], queue.changed[b] = state[DONE], _GONE
    if state[YOUNG] <= queue.most_young:
        _inherit(clusters, lists, queue, a, b, maximum(limit, 0.0) * (1 - 1e-14))
    else:
        clear(lists, a, 0.0)  # which brings it to the top, to be searched


@helper
def _has_rival(lists: Lists, queue: Queue, a: int, partner: int, cutoff: float) -> bool:
    for entry in range(a * lists.k, (a + 1) * lists.k):
        other = lists.neighbor[entry]
        if (
            lists.value[entry] <= cutoff
            and other != partner
            and queue.changed[other] <= queue.listed[a]
        ):
            return True
    return False


@kernel
def merge_closest(
    clusters: Geometric,
    lookup: Any,
    lists: Lists,
    queue: Queue,
    margin: Margin,
    stop: int,
    budget: int,
) -> int:
    """Merge until `stop` are done or the budget is spent. Returns the merges, or -1 if tied."""
    heap, state = queue.heap, queue.state
    while state[DONE] < stop and budget > 0:
        budget -= 8
        a, count = heap.item[0], len(heap.key) - state[DONE]
        entry = _valid_front(lists, queue, a)
        key, b = min(lists.value[entry], lists.limit[a]), wide(lists.neighbor[entry])
        if key > heap.key[0]:
            pass
        elif lists.value[entry] > key or key == math.inf:
            budget -= look_up(lookup, clusters.centres, a, lists, True)
            queue.listed[a] = queue.state[DONE]
            key = lists.value[front(lists, a)]
        else:
            height = centre_height(clusters.centres, a, b)
            cutoff = tie_bound(margin, height)
            short = a if lists.limit[a] <= cutoff else b
            if watches_ties(margin) and lists.limit[short] <= cutoff:
                if queue.listed[short] == state[DONE]:
                    return -1
                clear(lists, short, 0.0)  # an old list that cannot rule out a tie
                change(heap, count, short, 0.0)
                continue
            a, b = keeper_first(clusters, a, b)
            remove(heap, count, b)
            count -= 1
            if watches_ties(margin):
                for at in range(min(count, 3)):  # the least key but a's is among these
                    if heap.item[at] != a and heap.key[at] <= cutoff:
                        return -1
                if _has_rival(lists, queue, a, b, cutoff) or _has_rival(lists, queue, b, a, cutoff):
                    return -1
            budget -= min(state[YOUNG], queue.most_young) // 4
            _merge(clusters, lookup, lists, queue, a, b, height)
            key = 0.0
        change(heap, count, a, key)
    return state[DONE]


def remaining(queue: Queue) -> Ints:
    return np.flatnonzero(queue.changed != _GONE)
