"""Merging all mutually nearest clusters of a graph at once, round after round.

A round rewrites every edge, but in order, which costs a twentieth of moving it in a hash table. So
rounds come first, for as long as each merges a fair share of the clusters. Around hubs they do not.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..._distance.graph import Graph
from ..._runtime.arrays import Floats, Ints
from ..._runtime.jit import kernel, wide
from ..._runtime.job import Job, Span
from ..._runtime.memory import require_memory
from ..._runtime.simd import prefetch
from ..rules import FARTHEST, MEAN, Rule
from .clusters import height_of
from .edges import NONE, SHARE, SUM

_FAIR_SHARE = 0.03


class Contracted(NamedTuple):
    """Cluster a has the entries start[a]..end[a], and every edge has one for each of its ends."""

    item: Ints
    mass: Floats
    start: Ints
    end: Ints
    other: Ints
    pairs: Floats  # by entry: its SHARE and SUM
    nearest: Ints
    height: Floats

    def edges(self) -> tuple[Ints, Floats]:
        """The ends and the pairs of each edge."""
        count = int((self.end - self.start).sum())
        ends, pairs = np.empty((count, 2), np.int32), np.empty((count, 2))
        count = _list_edges(self, ends, pairs)
        return ends[:count], pairs[:count]


def _empty(item: Ints, mass: Floats, room: Ints, spare: Contracted | None = None) -> Contracted:
    """`spare` has entries that are no longer needed, and no fewer than these."""
    start, n, count = room.cumsum() - room, len(item), int(room.sum())
    other = spare.other if spare else np.empty(count, np.int32)
    pairs = spare.pairs if spare else np.empty((count, 2))
    nearest, height = np.empty(n, np.int64), np.empty(n)
    return Contracted(item, mass, start, start.copy(), other, pairs, nearest, height)


@kernel
def _list_edges(g: Contracted, ends: Ints, pairs: Floats) -> int:
    count = 0
    for a in range(len(g.item)):
        for at in range(g.start[a], g.end[a]):
            ends[count, 0], ends[count, 1] = a, g.other[at]
            pairs[count, SHARE], pairs[count, SUM] = g.pairs[at, SHARE], g.pairs[at, SUM]
            count += a < g.other[at]
    return count


@kernel
def _distribute(rule: Rule, ends: Ints, length: Floats, g: Contracted) -> None:
    for edge in range(len(ends)):
        ahead = g.end[ends[min(edge + 16, len(ends) - 1), 1]]
        prefetch(g.other, ahead)
        prefetch(g.pairs, 2 * ahead)
        share = g.mass[ends[edge, 0]] * g.mass[ends[edge, 1]]
        for side in range(2):
            at = g.end[ends[edge, side]]
            g.other[at], g.end[ends[edge, side]] = ends[edge, 1 - side], at + 1
            g.pairs[at, SHARE] = share
            g.pairs[at, SUM] = length[edge] * (share if rule.definition == MEAN else 1.0)


class _Step(NamedTuple):
    parts: Ints  # by new cluster: its two old ones, or one and NONE
    label: Ints  # by old cluster: its new one, or NONE if it will merge no more
    factor: Floats  # by new cluster: what its parts' pairs count for in it


@kernel
def _contract(
    rule: Rule,
    absent: float,
    old: Contracted,
    step: _Step,
    new: Contracted,
    some: Span,
    place: Ints,
) -> None:
    """Give some new clusters their entries and their nearest. `place` is scratch, full of NONE."""
    for a in range(some[0], some[1]):
        first = end = new.start[a]
        for side in range(1 + (step.parts[a, 1] != NONE)):
            part = step.parts[a, side]
            for at in range(np.uint64(old.start[part]), np.uint64(old.end[part])):
                b = wide(step.label[np.uint64(old.other[at])])
                if b in (NONE, a):
                    continue
                share, total = old.pairs[at, SHARE], old.pairs[at, SUM]
                to = np.uint64(first + place[np.uint64(b)])
                if place[np.uint64(b)] == NONE:
                    to, place[np.uint64(b)], end = np.uint64(end), end - first, end + 1
                else:
                    share, before = share + new.pairs[to, SHARE], new.pairs[to, SUM]
                    total = max(total, before) if rule.definition == FARTHEST else total + before
                new.other[to], new.pairs[to, SHARE], new.pairs[to, SUM] = b, share, total
        to, nearest, least = np.uint64(first), NONE, math.inf
        for at in range(np.uint64(first), np.uint64(end)):
            other = np.uint64(new.other[at])
            place[other], share, total = NONE, new.pairs[at, SHARE], new.pairs[at, SUM]
            if not rule.by_size:
                factor = step.factor[a] * step.factor[other]
                share, total = share * factor, total * factor
            height = height_of(rule, share, total, new.mass[a] * new.mass[other], absent)
            new.other[to], new.pairs[to, SHARE], new.pairs[to, SUM] = other, share, total
            to += np.uint64(height < math.inf)
            # On a tie, an order of the pairs that both ends agree on and that favours no cluster.
            if height < least or (height == least < math.inf and wide(other) ^ a < nearest ^ a):
                nearest, least = wide(other), height
        new.end[a], new.nearest[a], new.height[a] = to, nearest, least


def merge_in_rounds(
    graph: Graph, rule: Rule, sizes: Floats | None, ceiling: float, job: Job
) -> tuple[list[Floats], Contracted]:
    """The merges that were made, and the clusters that may merge again up to the ceiling."""
    n, count = graph.n, len(graph.length)
    if count >= 1 << 30:
        raise ValueError(f"{count:,} stored pairs are more than the limit of {(1 << 30) - 1:,}.")
    require_memory(80 * count + 150 * n, f"Clustering along {count:,} edges")
    degree = np.bincount(graph.ends.ravel(), minlength=n)
    g, spare = _empty(np.arange(n), np.ones(n) if sizes is None else sizes, degree), None
    found: list[Floats] = []
    _distribute(rule, graph.ends, graph.length, g)
    first, second = np.arange(n), np.full(n, NONE)
    while True:
        g, spare = _next(rule, graph.absent, g, first, second, spare, job), g
        each = np.arange(len(g.item))
        live = (g.nearest != NONE) & (g.height <= ceiling)
        mutual = live & (g.nearest[g.nearest] == each) & live[g.nearest]
        first = np.flatnonzero(live & ~(mutual & (g.nearest < each)))
        if len(first) >= (1 - _FAIR_SHARE) * len(each):
            return found, g
        second = np.where(mutual[first], g.nearest[first], NONE)
        a, b = first[second != NONE], second[second != NONE]
        found.append(np.column_stack((g.item[a], g.item[b], g.height[a])))


def _next(
    rule: Rule,
    absent: float,
    g: Contracted,
    first: Ints,
    second: Ints,
    spare: Contracted | None,
    job: Job,
) -> Contracted:
    paired, label, counts = second != NONE, np.full(len(g.item), NONE, np.int32), g.end - g.start
    label[first], label[second[paired]] = np.arange(len(first)), np.flatnonzero(paired)
    mass = g.mass[first] + g.mass[second] * (paired & rule.by_size)
    new = _empty(g.item[first], mass, counts[first] + counts[second] * paired, spare)
    step = _Step(np.column_stack((first, second)), label, np.where(paired, 0.5, 1.0))
    # Runs of clusters with about a million entries, or more if scratch would cost as much.
    marks = np.arange(0, counts.sum(), max(1 << 20, len(first)))
    bounds = np.unique([0, *new.start.searchsorted(marks), len(first)]).tolist()

    def contract(some: Span) -> None:
        _contract(rule, absent, g, step, new, some, np.full(len(first), NONE, np.int32))

    job.map("merging", contract, list(pairwise(bounds)))
    return new
