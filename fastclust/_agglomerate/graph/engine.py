"""Greedy merging along edges, with scikit-learn's results.

Every edge waits in a heap, and those of merged clusters are skipped when they come up. Which of two
equal edges comes first depends on the heap, so this one moves its entries as Python's `heapq` does.
scikit-learn's rounding of centres decides ties too, so keys follow it where it keeps nine digits.
Heights always come from precise centres.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._distance.source import Source
from ..._neighbors.centres import Centres, Unit, as_centres, move_centre, squared_gap
from ..._runtime.arrays import Floats, Ints
from ..._runtime.jit import helper, kernel
from ..._runtime.job import SLICE, Job
from ..._runtime.memory import require_memory
from ..merges import record
from ..rules import NEAREST, WARD, Method, Rule, update, weight_in_union
from .connect import edge_lengths, kruskal

# Merges made; entries in the heap, now and after its last clearing; whether keys are precise.
DONE, WAITING, CLEARED, PRECISE = range(4)
_LEAST_HEAP = 1 << 24  # entries; a full heap is cleared of stale ones


class _Graph(NamedTuple):
    """Edge e has two halves, 2e and 2e + 1, and a node links up those that leave it."""

    rule: Rule
    by_centres: bool  # whether keys come from centres, and not from the lengths of edges
    state: Ints
    head: Ints  # by node: its first half, or -1
    following: Ints  # by half
    target: Ints  # by half: a node, or -1 once the edge is dropped
    length: Floats  # by edge
    size: Floats  # by node; 0 once merged
    slot: Ints  # by node: one of its items
    sums: Floats  # by slot: of the members' coordinates; for median linkage, the midpoint
    centre: Floats  # by slot, rounded as in scikit-learn
    precise: Centres  # by slot
    half_to: Ints  # scratch by node: the new cluster's half that leads there, or -1
    near: Ints  # scratch
    key: Floats  # the heap
    ends: Ints  # the heap: (newer node << 32) + older node
    merges: Floats


@helper
def _precedes(g: _Graph, key: float, ends: int, at: int) -> bool:
    other = g.key[np.uint64(at)]
    return key < other or (key == other and g.by_centres and ends < g.ends[np.uint64(at)])


@helper
def _rise(g: _Graph, top: int, at: int, key: float, ends: int) -> None:
    while at > top and _precedes(g, key, ends, (at - 1) >> 1):
        g.key[at], g.ends[at] = g.key[(at - 1) >> 1], g.ends[(at - 1) >> 1]
        at = (at - 1) >> 1
    g.key[at], g.ends[at] = key, ends


@helper
def _sink(g: _Graph, top: int, key: float, ends: int) -> None:
    """Go down to a leaf along the lesser children, then come back up."""
    at, count = top, g.state[WAITING]
    while 2 * at + 1 < count:
        child = 2 * at + 1
        if child + 1 < count:
            child += not _precedes(g, g.key[child], g.ends[child], child + 1)
        g.key[at], g.ends[at] = g.key[child], g.ends[child]
        at = child
    _rise(g, top, at, key, ends)


@helper
def _is_live(g: _Graph, ends: int) -> bool:
    return (g.size[ends >> 32] > 0) & (g.size[ends & 0xFFFFFFFF] > 0)


@helper
def _rebuild_heap(g: _Graph) -> None:
    count = 0
    for at in range(g.state[WAITING]):
        g.key[count], g.ends[count] = g.key[at], g.ends[at]
        count += _is_live(g, g.ends[at])
    g.state[WAITING] = count
    for at in range(count // 2 - 1, -1, -1):
        _sink(g, at, g.key[at], g.ends[at])


@helper
def _between_centres(g: _Graph, a: int, b: int, precise: bool) -> float:
    x, y, squares = g.centre[g.slot[a]], g.centre[g.slot[b]], 0.0
    if precise:
        squares = squared_gap(g.precise, g.slot[a], g.slot[b])
    else:
        for k in range(len(x)):
            squares += (x[k] - y[k]) * (x[k] - y[k])
    return squares * (
        g.size[a] * g.size[b] / (g.size[a] + g.size[b]) if g.rule.definition == WARD else 1.0
    )


@kernel
def _begin(g: _Graph) -> None:
    for half in range(len(g.target)):
        g.following[half], g.head[g.target[half ^ 1]] = g.head[g.target[half ^ 1]], half
    for edge in range(len(g.length)):
        older, newer = g.target[2 * edge], g.target[2 * edge + 1]
        g.key[edge] = _between_centres(g, newer, older, False) if g.by_centres else g.length[edge]
        g.ends[edge] = (newer << 32) + older
    g.state[WAITING] = len(g.length)
    _rebuild_heap(g)


@helper
def _pool_edges(g: _Graph, a: int, b: int, new: int) -> int:
    """Give the new cluster one edge to each neighbour of either part, and list these in `near`."""
    count = 0
    for part in (a, b):
        half = g.head[part]
        while half >= 0:
            other, following = g.target[half], g.following[half]
            if other >= 0 and other != a and other != b:
                twin = g.half_to[other]
                if twin < 0:
                    g.target[half ^ 1], g.half_to[other], g.near[count] = new, half, other
                    g.following[half], g.head[new] = g.head[new], half
                    count += 1
                else:
                    dx, dy = g.length[twin >> 1], g.length[half >> 1]
                    g.length[twin >> 1] = update(g.rule, dx, dy, 0.0, g.size[a], g.size[b], 1.0)
                    g.target[half ^ 1] = -1
            half = following
    return count


@helper
def _sort(values: Ints, count: int) -> None:
    """Shell's sort, as kernels cannot allocate."""
    gap = count
    while gap > 1:
        gap = max(gap * 5 // 11, 1) | 1
        for first in range(gap, count):
            value, at = values[first], first
            while at >= gap and values[at - gap] > value:
                values[at] = values[at - gap]
                at -= gap
            values[at] = value


@helper
def _move_centre(g: _Graph, a: int, b: int, size: float) -> None:
    kept, gone = g.slot[a], g.slot[b]
    part = weight_in_union(g.rule, g.size[b], g.size[a])
    move_centre(g.precise.position, g.precise.residual, kept, gone, part)
    for k in range(g.sums.shape[1]):
        g.sums[kept, k] += g.sums[gone, k]
        g.centre[kept, k] = g.sums[kept, k] / (size if g.rule.by_size else 2.0)
        if not g.rule.by_size:
            g.sums[kept, k] = g.centre[kept, k]


@kernel
def _merge_along_edges(g: _Graph, budget: int) -> int:
    n = len(g.merges) + 1
    while g.state[DONE] < n - 1 and budget > 0:
        key, ends = g.key[0], g.ends[0]
        g.state[WAITING] -= 1
        _sink(g, 0, g.key[g.state[WAITING]], g.ends[g.state[WAITING]])
        budget -= 1
        if not _is_live(g, ends):
            continue
        a, b, new = ends >> 32, ends & 0xFFFFFFFF, n + g.state[DONE]
        if g.by_centres:
            key = math.sqrt(
                _between_centres(g, a, b, True) * (2.0 if g.rule.definition == WARD else 1.0)
            )
        record(g.merges, g.state[DONE], g.slot[b], g.slot[a], key)
        g.state[DONE] += 1
        count = _pool_edges(g, a, b, new)
        g.size[new], g.slot[new] = g.size[a] + g.size[b], g.slot[a]
        _move_centre(g, a, b, g.size[new])
        g.size[a] = g.size[b] = 0.0
        if not g.by_centres:
            _sort(g.near, count)
        # Where ties are broken by node, clearing stale entries changes nothing, so do it early.
        crowded = g.by_centres and g.state[WAITING] > 8 * (n - g.state[DONE]) + 2 * g.state[CLEARED]
        if crowded or g.state[WAITING] + count > len(g.key):
            _rebuild_heap(g)
            g.state[CLEARED] = g.state[WAITING]
        for other in g.near[:count]:
            key = (
                _between_centres(g, new, other, g.state[PRECISE] != 0)
                if g.by_centres
                else g.length[g.half_to[other] >> 1]
            )
            _rise(g, 0, g.state[WAITING], key, (new << 32) + other)
            g.state[WAITING] += 1
            g.half_to[other] = -1
        budget -= count
    return g.state[DONE]


def graph_merges(
    source: Source, edges: Ints, method: Method, sizes: Floats | None, job: Job
) -> Floats:
    """The merges, in order, for a connected graph whose edges each have the lower item first."""
    n = source.n
    lengths = np.zeros(len(edges)) if method.geometric else edge_lengths(source, edges, job)
    if method.definition == NEAREST:  # Kruskal's algorithm
        order = np.lexsort(edges.T[::-1])
        merges = kruskal(edges[order], lengths[order], n)
    else:
        order = (edges[:, 1] * n + edges[:, 0]).argsort()
        rows = source.embedding()[0] if method.geometric else np.empty((n, 0))
        room = max(min(_LEAST_HEAP, n * n), 4 * len(edges))
        require_memory(16 * room + 4 * rows.nbytes, f"Clustering along {len(edges):,} edges")
        graph = _Graph(
            rule=method.rule,
            by_centres=method.geometric,
            state=np.zeros(4, np.int64),
            head=np.full(2 * n, -1),
            following=np.empty(edges.size, np.int64),
            target=edges[order].ravel(),
            length=lengths[order],
            size=np.ones(2 * n) if sizes is None else np.tile(sizes, 2),
            slot=np.arange(2 * n),
            sums=rows.copy() if sizes is None else rows * sizes[:, None],
            centre=rows.copy(),
            precise=as_centres(rows.copy(), Unit(squared=True)).compensated(),
            half_to=np.full(2 * n, -1),
            near=np.empty(n, np.int64),
            key=np.empty(room),
            ends=np.empty(room, np.int64),
            merges=np.empty((n - 1, 3)),
        )
        _begin(graph)
        if method.geometric:
            keys = graph.key[: len(edges)]
            shortest = math.sqrt(keys.min(where=keys > 0, initial=math.inf))
            graph.state[PRECISE] = max(rows.max(), -rows.min()) > 2.0**18 * shortest
        budget = SLICE // (64 + rows.shape[1])
        job.resume("merging", n - 1, lambda: _merge_along_edges(graph, budget))
        merges = graph.merges
    return merges
