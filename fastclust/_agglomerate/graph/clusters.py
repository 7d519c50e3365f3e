"""Merging a graph's clusters pair by pair, in about linear time (Dhulipala and others 2021).

A merge moves the edges of the cluster that has fewer into the other, and touches no others. So an
edge holds sums, and a cluster's mass turns them into means. With `absent`, pairs without an edge
have that distance. In a connectivity graph they do not count, and an edge holds only its length.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._runtime.arrays import Floats, Ints
from ..._runtime.jit import helper, kernel, subroutine, wide
from ..._runtime.job import SLICE, Job, spans
from ..._runtime.memory import require_memory
from ..._runtime.simd import prefetch
from ..._runtime.unionfind import find
from ..merges import record
from ..rules import FARTHEST, MEAN, Rule, update
from .edges import (
    CHILD,
    NONE,
    OTHER,
    SHARE,
    SIBLING,
    STAMP,
    SUM,
    Edges,
    delete,
    exists,
    expect,
    memory_for,
    new_edges,
    pop,
    push,
    put,
    slot_of,
)

DONE, DEPTH, CURSOR = range(3)
FREE, IN_CHAIN, FINISHED = range(3)
_BATCH = 64  # edges that are fetched together as they move
# Under weighted linkage a mass doubles at each merge. Past this, the lighter cluster takes the
# edges, which rescales them, and those with a negligible share of the pairs are dropped.
_HEAVY, _NEGLIGIBLE = 2.0**100, 2.0**-80


class Clusters(NamedTuple):
    """A cluster lives in the slot of one of its parts."""

    rule: Rule
    filled: bool  # whether pairs without an edge count, as `absent`
    state: Ints
    parent: Ints
    top: Ints  # of its heap
    nodes: Ints  # how many that has, at most
    changed: Ints  # after how many merges
    mass: Floats
    status: Ints
    merges: Floats
    moving: Ints  # scratch: nodes, and their other ends


@helper
def _holds_sums(c: Clusters) -> bool:
    return c.filled and c.rule.definition == MEAN


@helper
def _key(c: Clusters, e: Edges, slot: int, other: int) -> tuple[float, float]:
    share, total = e.value[np.uint64(slot), SHARE], e.value[np.uint64(slot), SUM]
    mass = c.mass[np.uint64(other)]
    return (share / mass, total / mass) if _holds_sums(c) else (0.0, total)


@helper
def height_of(rule: Rule, share: float, total: float, pairs: float, absent: float) -> float:
    """The height of two clusters with this many pairs, from what their edge holds.

    It is infinite if neither they nor any clusters that hold them can be nearer than `absent`.
    """
    if rule.definition == FARTHEST:
        return total if share == pairs else math.inf
    height = min((total + max(pairs - share, 0.0) * absent) / pairs, absent)
    return height if share > _NEGLIGIBLE * pairs else math.inf


@helper
def _height(c: Clusters, e: Edges, share: float, total: float, a: int, b: int) -> float:
    pairs = c.mass[np.uint64(a)] * c.mass[np.uint64(b)]
    return height_of(c.rule, share, total, pairs, e.absent) if c.filled else total


@helper
def _list(c: Clusters, e: Edges, node: int, slot: int, a: int, other: int) -> None:
    share, total = _key(c, e, slot, other)
    c.top[np.uint64(a)] = push(e, c.top[np.uint64(a)], node, other, share, total)
    e.stamp[np.uint64(slot), STAMP + (a > other)] = c.changed[np.uint64(other)]


@subroutine
def nearest(c: Clusters, e: Edges, a: int, besides: int) -> tuple[int, float]:
    """Bring a's nearest to the top of its heap, and return it, or NONE, with its height."""
    while c.top[a] != NONE:
        node = wide(c.top[a])
        other = find(c.parent, wide(e.link[node, OTHER]))
        slot = slot_of(e, a, other)
        height = _height(c, e, e.value[slot, SHARE], e.value[slot, SUM], a, other)
        alive = other != a and other != besides and exists(e, slot) and height < math.inf
        if alive and _key(c, e, slot, other) == (e.node[node, SHARE], e.node[node, SUM]):
            return other, height
        c.top[a] = pop(e, node)
        if alive and e.stamp[slot, STAMP + (a > other)] != c.changed[other]:
            _list(c, e, node, slot, a, other)
        else:  # it is gone, or a newer node stands for it
            c.nodes[a] -= 1
    return NONE, math.inf


@helper
def has_runner_up(c: Clusters, e: Edges, a: int, cutoff: float) -> bool:
    best = nearest(c, e, a, NONE)[0]
    node = wide(c.top[a])
    c.top[a] = pop(e, node)
    height = nearest(c, e, a, best)[1]
    _list(c, e, node, slot_of(e, a, best), a, best)
    return height <= cutoff


@helper
def _move(c: Clusters, e: Edges, node: int, other: int, kept: int, gone: int, old: float) -> None:
    """Make an edge of `gone` one of `kept`, whose mass was `old` and is now that of their union."""
    slot = slot_of(e, gone, other)
    if other == gone or not exists(e, slot):
        return
    share, total = e.value[np.uint64(slot), SHARE], e.value[np.uint64(slot), SUM]
    delete(e, slot)
    if other == kept:
        return
    if _holds_sums(c) and not c.rule.by_size:
        share, total = share * (old / c.mass[gone]), total * (old / c.mass[gone])
    slot = slot_of(e, kept, other)
    if exists(e, slot):
        before = e.value[np.uint64(slot), SUM]
        share += e.value[np.uint64(slot), SHARE]
        total = (
            total + before
            if _holds_sums(c)
            else update(c.rule, before, total, 0.0, old, c.mass[gone], 1.0)
        )
    elif _height(c, e, share, total, kept, other) == math.inf:
        return
    put(e, slot, kept, other, share, total)
    e.stamp[np.uint64(slot), STAMP + (other > kept)] = NONE
    _list(c, e, node, slot, kept, other)
    c.nodes[kept] += 1


@helper
def merge(c: Clusters, e: Edges, a: int, b: int, height: float) -> int:
    """Returns the number of edges moved."""
    halves = _holds_sums(c) and not c.rule.by_size
    heavy = halves and max(c.mass[a], c.mass[b]) > _HEAVY
    kept, gone = (a, b) if (c.mass[a] < c.mass[b] if heavy else c.nodes[a] > c.nodes[b]) else (b, a)
    record(c.merges, c.state[DONE], kept, gone, height)
    c.state[DONE] += 1
    old, waiting = c.mass[kept], wide(c.top[gone])
    c.mass[kept], c.changed[kept] = old + (old if halves else c.mass[gone]), c.state[DONE]
    c.status[kept], c.status[gone], moving = FREE, FINISHED, c.moving
    if c.filled and c.rule.definition == FARTHEST:  # only edges that both parts have will count
        c.top[kept], c.nodes[kept] = NONE, 0
    while waiting != NONE:
        # Each step is taken for a batch of edges, so that their cache misses overlap.
        count = 0
        while waiting != NONE and count < _BATCH:
            child, sibling = wide(e.link[waiting, CHILD]), wide(e.link[waiting, SIBLING])
            if child == NONE:
                moving[0, count], moving[1, count] = waiting, e.link[waiting, OTHER]
                prefetch(c.parent, moving[1, count])
                waiting, count = sibling, count + 1
            else:  # turn the tree into a list as we go
                e.link[waiting, CHILD], e.link[child, SIBLING] = e.link[child, SIBLING], waiting
                waiting = child
        for at in range(count):
            other = moving[1, at] = find(c.parent, moving[1, at])
            expect(e, gone, other)
            expect(e, kept, other)
            prefetch(c.mass, other)
            prefetch(c.changed, other)
        for at in range(count):
            _move(c, e, moving[0, at], moving[1, at], kept, gone, old)
    c.parent[gone] = kept
    return c.nodes[gone]


@kernel
def _insert(c: Clusters, e: Edges, ends: Ints, pairs: Floats, nodes: Ints) -> None:
    for at in range(len(ends)):
        ahead = min(at + 16, len(ends) - 1)
        expect(e, ends[ahead, 0], ends[ahead, 1])
        prefetch(e.node, 4 * nodes[ends[ahead, 1]])
        a, b = wide(ends[at, 0]), wide(ends[at, 1])
        slot = slot_of(e, a, b)
        put(e, slot, a, b, pairs[at, SHARE], pairs[at, SUM])
        for own, other in ((a, b), (b, a)):
            _list(c, e, nodes[own], slot, own, other)
            nodes[own] += 1


def new_clusters(
    rule: Rule, mass: Floats, ends: Ints, pairs: Floats, absent: float | None, job: Job
) -> tuple[Clusters, Edges]:
    """`pairs` has each edge's SHARE and SUM. `mass` is changed as the clusters merge."""
    n, count = len(mass), len(ends)
    require_memory(memory_for(count) + 100 * n, f"Clustering along {count:,} edges")
    degree, e = np.bincount(ends.ravel(), minlength=n), new_edges(count, absent or 0.0)
    c = Clusters(
        rule=rule,
        filled=absent is not None,
        state=np.zeros(3, np.int64),
        parent=np.arange(n, dtype=np.int32),
        top=np.full(n, NONE, np.int32),
        nodes=degree,
        changed=np.zeros(n, np.int32),
        mass=mass,
        status=np.zeros(n, np.int8),
        merges=np.empty((n, 3)),
        moving=np.empty((2, _BATCH), np.int64),
    )
    nodes = degree.cumsum() - degree  # each cluster's come together
    parts = [slice(*span) for span in spans(count, SLICE // 64)]
    job.map(
        "edges", lambda part: _insert(c, e, ends[part], pairs[part], nodes), parts, threads=False
    )
    return c, e
