"""The nearest-neighbour chain on a graph, in about linear time (Dhulipala and others 2021).

A merge moves the edges of the cluster that has fewer into the other, and touches no others. So an
edge holds sums, and a cluster's mass turns them into means. With `absent`, pairs without an edge
have that distance. In a connectivity graph they do not count, and an edge holds only its length.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._distance.graph import Graph
from ..._distance.source import Source
from ..._runtime.arrays import Floats, Ints
from ..._runtime.errors import Fallback
from ..._runtime.jit import helper, kernel, subroutine, wide
from ..._runtime.job import SLICE, Job, spans
from ..._runtime.memory import require_memory
from ..._runtime.simd import prefetch
from ..._runtime.unionfind import find
from ..margin import (
    IGNORE_TIES,
    ROUNDING,
    TIED,
    Margin,
    require_clear_order,
    tie_bound,
    watches_ties,
)
from ..merges import number_joined, raise_to_parts, record, sort_by_height
from ..rules import FARTHEST, MEAN, NEAREST, Method, Rule, update
from ..stop import Stop
from .connect import edge_lengths, kruskal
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

_DONE, _DEPTH, _CURSOR = range(3)
_FREE, _IN_CHAIN, _FINISHED = range(3)
_BATCH = 64  # edges that are fetched together as they move
# Under weighted linkage a mass doubles at each merge. Past this, the lighter cluster takes the
# edges, which rescales them, and those with a negligible share of the pairs are dropped.
_HEAVY, _NEGLIGIBLE = 2.0**100, 2.0**-80


class _Clusters(NamedTuple):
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
    links: Ints
    link_height: Floats
    merges: Floats
    moving: Ints  # scratch: nodes, and their other ends


@helper
def _holds_sums(c: _Clusters) -> bool:
    return c.filled and c.rule.definition == MEAN


@helper
def _key(c: _Clusters, e: Edges, slot: int, other: int) -> tuple[float, float]:
    share, total = e.value[np.uint64(slot), SHARE], e.value[np.uint64(slot), SUM]
    mass = c.mass[np.uint64(other)]
    return (share / mass, total / mass) if _holds_sums(c) else (0.0, total)


@helper
def _height(c: _Clusters, e: Edges, slot: int, a: int, b: int) -> float:
    share, total = e.value[np.uint64(slot), SHARE], e.value[np.uint64(slot), SUM]
    pairs = c.mass[np.uint64(a)] * c.mass[np.uint64(b)]
    if _holds_sums(c):
        return min((total + max(pairs - share, 0.0) * e.absent) / pairs, e.absent)
    return total


@helper
def _counts(c: _Clusters, share: float, a: int, b: int) -> bool:
    """Whether an edge could bring these clusters, or any that hold them, nearer than `absent`."""
    pairs = c.mass[np.uint64(a)] * c.mass[np.uint64(b)]
    if not c.filled:
        return True
    return share == pairs if c.rule.definition == FARTHEST else share > _NEGLIGIBLE * pairs


@helper
def _list(c: _Clusters, e: Edges, node: int, slot: int, a: int, other: int) -> None:
    share, total = _key(c, e, slot, other)
    c.top[np.uint64(a)] = push(e, c.top[np.uint64(a)], node, other, share, total)
    e.stamp[np.uint64(slot), STAMP + (a > other)] = c.changed[np.uint64(other)]


@subroutine
def _nearest(c: _Clusters, e: Edges, a: int, besides: int) -> tuple[int, float]:
    """Bring a's nearest to the top of its heap, and return it, or NONE, with its height."""
    while c.top[a] != NONE:
        node = wide(c.top[a])
        other = find(c.parent, wide(e.link[node, OTHER]))
        slot = slot_of(e, a, other)
        alive = other != a and other != besides and exists(e, slot)
        alive = alive and _counts(c, e.value[slot, SHARE], a, other)
        if alive and _key(c, e, slot, other) == (e.node[node, SHARE], e.node[node, SUM]):
            return other, _height(c, e, slot, a, other)
        c.top[a] = pop(e, node)
        if alive and e.stamp[slot, STAMP + (a > other)] != c.changed[other]:
            _list(c, e, node, slot, a, other)
        else:  # it is gone, or a newer node stands for it
            c.nodes[a] -= 1
    return NONE, math.inf


@helper
def _has_runner_up(c: _Clusters, e: Edges, a: int, nearest: int, cutoff: float) -> bool:
    node = wide(c.top[a])
    c.top[a] = pop(e, node)
    height = _nearest(c, e, a, nearest)[1]
    _list(c, e, node, slot_of(e, a, nearest), a, nearest)
    return height <= cutoff


@helper
def _move(c: _Clusters, e: Edges, node: int, other: int, kept: int, gone: int, old: float) -> None:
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
    elif not _counts(c, share, kept, other):
        return
    put(e, slot, kept, other, share, total)
    e.stamp[np.uint64(slot), STAMP + (other > kept)] = NONE
    _list(c, e, node, slot, kept, other)
    c.nodes[kept] += 1


@helper
def _merge(c: _Clusters, e: Edges, a: int, b: int, height: float) -> int:
    """Returns the number of edges moved."""
    halves = _holds_sums(c) and not c.rule.by_size
    heavy = halves and max(c.mass[a], c.mass[b]) > _HEAVY
    kept, gone = (a, b) if (c.mass[a] < c.mass[b] if heavy else c.nodes[a] > c.nodes[b]) else (b, a)
    record(c.merges, c.state[_DONE], kept, gone, height)
    c.state[_DONE] += 1
    old, waiting = c.mass[kept], wide(c.top[gone])
    c.mass[kept], c.changed[kept] = old + (old if halves else c.mass[gone]), c.state[_DONE]
    c.status[kept], c.status[gone], moving = _FREE, _FINISHED, c.moving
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
def _insert(c: _Clusters, e: Edges, ends: Ints, lengths: Floats, nodes: Ints) -> None:
    for at in range(len(lengths)):
        ahead = min(at + 16, len(lengths) - 1)
        expect(e, ends[ahead, 0], ends[ahead, 1])
        prefetch(e.node, 4 * nodes[ends[ahead, 1]])
        a, b = ends[at, 0], ends[at, 1]
        slot, share = slot_of(e, a, b), c.mass[a] * c.mass[b]
        put(e, slot, a, b, share, lengths[at] * (share if _holds_sums(c) else 1.0))
        for own, other in ((a, b), (b, a)):
            _list(c, e, nodes[own], slot, own, other)
            nodes[own] += 1


@kernel
def _follow(c: _Clusters, e: Edges, margin: Margin, ceiling: float, budget: int) -> int:
    """Return how many slots are done with, or -1 on meeting a tie."""
    state, n = c.state, len(c.parent)
    while budget > 0:
        budget -= 1
        if state[_DEPTH] == 0:
            while state[_CURSOR] < n and c.status[find(c.parent, state[_CURSOR])] == _FINISHED:
                state[_CURSOR] += 1
            if state[_CURSOR] == n:
                return n
            c.links[0], c.link_height[0], state[_DEPTH] = (
                find(c.parent, state[_CURSOR]),
                math.inf,
                1,
            )
        depth = state[_DEPTH]
        tip = c.links[depth - 1]
        c.status[tip] = _IN_CHAIN
        other, height = _nearest(c, e, tip, NONE)
        if (
            other != NONE
            and watches_ties(margin)
            and _has_runner_up(c, e, tip, other, tie_bound(margin, height))
        ):
            return -1
        # On a tie the link before wins. Only rounding can point farther back into the chain.
        if height < c.link_height[depth - 1] and height <= ceiling and c.status[other] == _FREE:
            c.links[depth], c.link_height[depth], state[_DEPTH] = other, height, depth + 1
        elif depth == 1:
            c.status[tip], state[_DEPTH] = _FINISHED, 0
        else:
            budget -= _merge(c, e, tip, c.links[depth - 2], c.link_height[depth - 1])
            state[_DEPTH] = depth - 2
    return state[_DONE]


def _chain_merges(
    graph: Graph,
    filled: bool,
    method: Method,
    sizes: Floats | None,
    margin: Margin,
    stop: Stop,
    job: Job,
) -> Floats:
    n, count = graph.n, len(graph.length)
    require_memory(memory_for(count) + 100 * n, f"Clustering along {count:,} edges")
    if count >= 1 << 30:
        raise ValueError(f"{count:,} stored pairs are more than the limit of {(1 << 30) - 1:,}.")
    degree, e = np.bincount(graph.ends.ravel(), minlength=n), new_edges(count, graph.absent)
    c = _Clusters(
        rule=method.rule,
        filled=filled,
        state=np.zeros(3, np.int64),
        parent=np.arange(n, dtype=np.int32),
        top=np.full(n, NONE, np.int32),
        nodes=degree,
        changed=np.zeros(n, np.int32),
        mass=np.ones(n) if sizes is None else sizes.copy(),
        status=np.zeros(n, np.int8),
        links=np.empty(n, np.int64),
        link_height=np.empty(n),
        merges=np.empty((n - 1, 3)),
        moving=np.empty((2, _BATCH), np.int64),
    )
    nodes = degree.cumsum() - degree  # each cluster's come together
    parts = [slice(*span) for span in spans(count, SLICE // 64)]
    job.map(
        "edges",
        lambda p: _insert(c, e, graph.ends[p], graph.length[p], nodes),
        parts,
        threads=False,
    )
    if not job.resume("merging", n, _follow, c, e, margin, stop.height, SLICE // 256):
        raise Fallback(TIED)
    merges = c.merges[: c.state[_DONE]]
    raise_to_parts(merges, np.zeros(n))
    return sort_by_height(merges)


def sparse_merges(
    source: Source,
    edges: Ints | None,
    method: Method,
    sizes: Floats | None,
    keep_ties: bool,
    stop: Stop,
    job: Job,
) -> Floats:
    """The merges in order: along the `edges` of a connected graph, or else those of a `Graph`."""
    if edges is not None:
        graph = Graph(source.n, edges, edge_lengths(source, edges, job), 0.0)
        margin = ROUNDING if keep_ties else IGNORE_TIES
        merges = _chain_merges(graph, False, method, sizes, margin, stop, job)
        if keep_ties:
            require_clear_order(merges[:, 2], margin)
        return merges
    assert isinstance(source, Graph)
    if method.definition == NEAREST:
        merges = kruskal(source.ends, source.length, source.n)
    else:
        merges = _chain_merges(source, True, method, sizes, IGNORE_TIES, stop, job)
    # The clusters that are left join in pairs, round after round, which keeps the tree shallow.
    firsts = np.unique(number_joined(merges, source.n), return_index=True)[1]
    later = np.arange(1, len(firsts))
    later = later[(later & -later).argsort(kind="stable")]
    last = firsts[later & later - 1], firsts[later], np.full(len(later), source.absent)
    return np.concatenate((merges, np.column_stack(last)))
