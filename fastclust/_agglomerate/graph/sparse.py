"""The sparse engine: the trees of sparse distances, and those along a connectivity graph."""

import math

import numpy as np

from ..._distance.graph import Graph
from ..._distance.source import Source
from ..._runtime.arrays import Floats, Ints
from ..._runtime.errors import Fallback
from ..._runtime.jit import kernel
from ..._runtime.job import SLICE, Job
from ..._runtime.unionfind import find
from ..heap import Heap, change, new_heap, remove
from ..margin import (
    IGNORE_TIES,
    ROUNDING,
    TIED,
    Margin,
    require_clear_order,
    tie_bound,
    watches_ties,
)
from ..merges import name_items, number_joined, raise_to_parts, sort_by_height
from ..rules import NEAREST, Method
from ..stop import Stop
from .clusters import (
    CURSOR,
    DEPTH,
    DONE,
    FINISHED,
    FREE,
    IN_CHAIN,
    Clusters,
    has_runner_up,
    merge,
    nearest,
    new_clusters,
)
from .connect import edge_lengths, kruskal
from .edges import NONE, Edges
from .rounds import merge_in_rounds

_BUDGET = SLICE // 256  # steps and moved edges in one call of a kernel


@kernel
def _follow_chain(c: Clusters, e: Edges, links: Ints, link_height: Floats, ceiling: float) -> int:
    """Return the merges so far, or the number of slots once all are finished."""
    state, n, budget = c.state, len(c.parent), _BUDGET
    while budget > 0:
        budget -= 1
        if state[DEPTH] == 0:
            while state[CURSOR] < n and c.status[find(c.parent, state[CURSOR])] == FINISHED:
                state[CURSOR] += 1
            if state[CURSOR] == n:
                return n
            links[0], link_height[0], state[DEPTH] = find(c.parent, state[CURSOR]), math.inf, 1
        depth = state[DEPTH]
        tip = links[depth - 1]
        c.status[tip] = IN_CHAIN
        other, height = nearest(c, e, tip, NONE)
        # On a tie the link before wins. Only rounding can point farther back into the chain.
        if height < link_height[depth - 1] and height <= ceiling and c.status[other] == FREE:
            links[depth], link_height[depth], state[DEPTH] = other, height, depth + 1
        elif depth == 1:
            c.status[tip], state[DEPTH] = FINISHED, 0
        else:
            budget -= merge(c, e, tip, links[depth - 2], link_height[depth - 1])
            state[DEPTH] = depth - 2
    return state[DONE]


def _stored_merges(
    graph: Graph, method: Method, sizes: Floats | None, ceiling: float, job: Job
) -> Floats:
    """Those of clusters that an edge brings nearer than `absent`."""
    found, left = merge_in_rounds(graph, method.rule, sizes, ceiling, job)
    if n := len(item := left.item):
        mass, edges = left.mass, left.edges()
        del left
        c, e = new_clusters(method.rule, mass, *edges, graph.absent, job)
        job.resume("merging", n, _follow_chain, c, e, np.empty(n, np.int64), np.empty(n), ceiling)
        found.append(name_items(c.merges[: c.state[DONE]], item))
    merges = np.concatenate([np.empty((0, 3)), *found])
    raise_to_parts(merges, np.zeros(graph.n))
    return sort_by_height(merges)


def sparse_merges(
    source: Source, method: Method, sizes: Floats | None, stop: Stop, job: Job
) -> Floats:
    """The merges of a `Graph`, in order."""
    assert isinstance(source, Graph)
    if method.definition == NEAREST:
        merges = kruskal(source.ends, source.length, source.n)
    else:
        merges = _stored_merges(source, method, sizes, stop.height, job)
    # The clusters that are left join in pairs, round after round, which keeps the tree shallow.
    firsts = np.unique(number_joined(merges, source.n), return_index=True)[1]
    later = np.arange(1, len(firsts))
    later = later[(later & -later).argsort(kind="stable")]
    last = firsts[later & later - 1], firsts[later], np.full(len(later), source.absent)
    return np.concatenate((merges, np.column_stack(last)))


@kernel
def _merge_closest(c: Clusters, e: Edges, heap: Heap, margin: Margin) -> int:
    """Return the merges so far, or -1 on meeting a tie. The heap bounds each cluster's nearest."""
    n, budget = len(c.parent), _BUDGET
    while budget > 0 and c.state[DONE] < n - 1:
        a, count = heap.item[0], n - c.state[DONE]
        b, height = nearest(c, e, a, NONE)
        budget -= 1
        if height > heap.key[0]:
            change(heap, count, a, height)
            continue
        for end in (a, b):
            if watches_ties(margin) and has_runner_up(c, e, end, tie_bound(margin, height)):
                return -1
        budget -= merge(c, e, a, b, height)
        remove(heap, count, a if c.parent[a] != a else b)
    return c.state[DONE]


def connected_merges(
    source: Source, edges: Ints, method: Method, sizes: Floats | None, keep_ties: bool, job: Job
) -> Floats:
    """The merges along the edges of a connected graph, in order.

    No chain will do: a mean over edges that not every part has depends on the order of merging.
    """
    n, margin = source.n, ROUNDING if keep_ties else IGNORE_TIES
    pairs = np.column_stack((np.ones(len(edges)), edge_lengths(source, edges, job)))
    c, e = new_clusters(
        method.rule, np.ones(n) if sizes is None else sizes.copy(), edges, pairs, None, job
    )
    heap = new_heap(n)
    heap.key[:] = 0.0
    if not job.resume("merging", n - 1, _merge_closest, c, e, heap, margin):
        raise Fallback(TIED)
    if keep_ties:
        require_clear_order(c.merges[: n - 1, 2], margin)
    return c.merges[: n - 1]
