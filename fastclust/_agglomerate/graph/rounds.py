"""Merging all mutually nearest clusters of a graph at once, round after round.

A round rewrites edges in order, which costs a twentieth of moving them in a hash table. So rounds
come first, for as long as they make enough merges for what they rewrite. Around hubs they do not.

No merge brings a cluster nearer, so a round need rewrite only the clusters that merge and those
whose nearest does. The others keep entries for clusters that have gone, until the next full round.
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

_FAIR_SHARE = 0.03  # of the clusters, that must merge for each rewriting of all the entries
_OVERHEAD = 4  # what a cluster costs a round in any case, in entries


class Contracted(NamedTuple):
    """Cluster a has the entries start[a]..end[a], and every edge has one for each of its ends."""

    item: Ints
    mass: Floats
    start: Ints
    end: Ints
    nearest: Ints
    height: Floats
    other: Ints  # by entry
    pairs: Floats  # by entry: its SHARE and SUM

    def edges(self) -> tuple[Ints, Floats]:
        """The ends and the pairs of each edge, after a full round."""
        count = int((self.end - self.start).sum())
        ends, pairs = np.empty((count, 2), np.int32), np.empty((count, 2))
        count = _list_edges(self, ends, pairs)
        return ends[:count], pairs[:count]


class _Fate(NamedTuple):
    """By cluster that an entry may name."""

    label: Ints  # the cluster that now holds it, or NONE if that will merge no more
    factor: Floats  # what its pairs count for there, under weighted linkage


def _unchanged(n: int) -> _Fate:
    return _Fate(np.arange(n, dtype=np.int32), np.ones(n))


def _empty(item: Ints, mass: Floats, start: Ints, other: Ints, pairs: Floats) -> Contracted:
    n = len(item)
    return Contracted(item, mass, start, start.copy(), np.full(n, NONE), np.empty(n), other, pairs)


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
        prefetch(g.end, ends[min(edge + 32, len(ends) - 1), 1])
        prefetch(g.mass, ends[min(edge + 32, len(ends) - 1), 1])
        ahead = g.end[ends[min(edge + 16, len(ends) - 1), 1]]
        prefetch(g.other, ahead)
        prefetch(g.pairs, 2 * ahead)
        share = g.mass[ends[edge, 0]] * g.mass[ends[edge, 1]]
        for side in range(2):
            at = g.end[ends[edge, side]]
            g.other[at], g.end[ends[edge, side]] = ends[edge, 1 - side], at + 1
            g.pairs[at, SHARE] = share
            g.pairs[at, SUM] = length[edge] * (share if rule.definition == MEAN else 1.0)


@kernel
def _contract(
    rule: Rule,
    absent: float,
    old: Contracted,
    fate: _Fate,
    new: Contracted,
    parts: Ints,
    place: Ints,
) -> None:
    """Give the new cluster of each row of `parts` its entries and its nearest.

    A row has two old clusters, or one and NONE. `place` is scratch, full of NONE.
    """
    for row in range(len(parts)):
        a, paired = wide(fate.label[parts[row, 0]]), parts[row, 1] != NONE
        first = end = new.start[a]
        for side in range(1 + paired):
            part = parts[row, side]
            for at in range(np.uint64(old.start[part]), np.uint64(old.end[part])):
                b = wide(fate.label[np.uint64(old.other[at])])
                if b in (NONE, a):
                    continue
                share, total = old.pairs[at, SHARE], old.pairs[at, SUM]
                if not rule.by_size:
                    factor = fate.factor[np.uint64(old.other[at])] * (0.5 if paired else 1.0)
                    share, total = share * factor, total * factor
                to = np.uint64(first + place[np.uint64(b)])
                if place[np.uint64(b)] == NONE:
                    to, place[np.uint64(b)], end = np.uint64(end), end - first, end + 1
                    prefetch(new.mass, b)
                else:
                    share, before = share + new.pairs[to, SHARE], new.pairs[to, SUM]
                    total = max(total, before) if rule.definition == FARTHEST else total + before
                new.other[to], new.pairs[to, SHARE], new.pairs[to, SUM] = b, share, total
        to, nearest, least = np.uint64(first), NONE, math.inf
        for at in range(np.uint64(first), np.uint64(end)):
            other = np.uint64(new.other[at])
            place[other], share, total = NONE, new.pairs[at, SHARE], new.pairs[at, SUM]
            height = height_of(rule, share, total, new.mass[a] * new.mass[other], absent)
            if height == math.inf:
                continue
            if to < at:
                new.other[to], new.pairs[to, SHARE], new.pairs[to, SUM] = other, share, total
            to += np.uint64(1)
            # On a tie, an order of the pairs that both ends agree on and that favours no cluster.
            if height < least or (height == least and wide(other) ^ a < nearest ^ a):
                nearest, least = wide(other), height
        new.end[a], new.nearest[a], new.height[a] = to, nearest, least


class _Rounds:
    def __init__(self, graph: Graph, rule: Rule, mass: Floats, job: Job) -> None:
        self.rule, self.absent, self.job, self.fate = rule, graph.absent, job, _unchanged(graph.n)
        degree = np.bincount(graph.ends.ravel(), minlength=graph.n)
        # Full rounds go to and fro between two stores. Others use the last third of one.
        room, self.used = 3 * len(graph.length), 2 * len(graph.length)
        store, self.spare = ((np.empty(room, np.int32), np.empty((room, 2))) for _ in range(2))
        self.g = _empty(np.arange(graph.n), mass, degree.cumsum() - degree, *store)
        _distribute(rule, graph.ends, graph.length, self.g)

    def _made_of(self, parts: Ints, start: int, other: Ints, pairs: Floats) -> Contracted:
        """New clusters, with room for their entries from `start` on."""
        g, (first, second), paired = self.g, parts.T, parts[:, 1] != NONE
        mass = g.mass[first] + g.mass[second] * (paired & self.rule.by_size)
        room = g.end[first] - g.start[first] + (g.end[second] - g.start[second]) * paired
        self.used = start + int(room.sum())
        return _empty(g.item[first], mass, start + room.cumsum() - room, other, pairs)

    def _follow(self, parts: Ints, first_new: int, label: Ints) -> None:
        """The rows of `parts` become the clusters from `first_new` on. `label` has the others'."""
        paired, factor = parts[:, 1] != NONE, np.ones(len(label))
        label[parts[:, 0]] = first_new + np.arange(len(parts))
        label[parts[paired, 1]], factor[parts[paired]] = label[parts[paired, 0]], 0.5
        self.fate = _Fate(label[self.fate.label], factor[self.fate.label] * self.fate.factor)

    def _rewrite(self, parts: Ints, new: Contracted) -> None:
        g, n = self.g, len(new.item)
        work = ((g.end[parts] - g.start[parts]) * (parts != NONE)).sum(axis=1).cumsum()
        # Runs of clusters with enough entries to be worth their scratch.
        marks = np.arange(0, work.max(initial=0), max(1 << 17, n))
        bounds = np.unique([0, *work.searchsorted(marks), len(parts)]).tolist()

        def contract(some: Span) -> None:
            place = np.full(n, NONE, np.int32)
            _contract(self.rule, self.absent, g, self.fate, new, parts[slice(*some)], place)

        self.job.map("merging", contract, list(pairwise(bounds)))
        self.g = new

    def full_round(self, couples: Ints, single: Ints) -> None:
        """Keep only these clusters, with new numbers and no stale entries."""
        parts = np.concatenate((couples, _alone(single)))
        parts = parts[parts[:, 0].argsort(kind="stable")]  # near numbers are often near clusters
        new, self.spare = self._made_of(parts, 0, *self.spare), (self.g.other, self.g.pairs)
        self._follow(parts, 0, np.full(len(self.g.item), NONE, np.int32))
        self._rewrite(parts, new)
        self.fate = _unchanged(len(parts))

    def short_round(self, couples: Ints, bereft: Ints) -> None:
        """The couples become further clusters. Those `bereft` of their nearest stay in place."""
        g, n = self.g, len(self.g.item)
        unions = self._made_of(couples, self.used, g.other, g.pairs)
        new = Contracted._make([*map(np.append, g[:-2], unions[:-2]), g.other, g.pairs])
        self._follow(couples, n, np.arange(n, dtype=np.int32))
        label, factor = _unchanged(len(couples))
        self.fate = _Fate(
            np.append(self.fate.label, n + label), np.append(self.fate.factor, factor)
        )
        self._rewrite(np.concatenate((couples, _alone(bereft))), new)
        new.nearest[couples], new.end[couples] = NONE, new.start[couples]


def _alone(clusters: Ints) -> Ints:
    return np.column_stack((clusters, np.full(len(clusters), NONE)))


def merge_in_rounds(
    graph: Graph, rule: Rule, sizes: Floats | None, ceiling: float, job: Job
) -> tuple[list[Floats], Contracted]:
    """The merges that were made, and the clusters that may merge again up to the ceiling."""
    n, count = graph.n, len(graph.length)
    if count >= 1 << 30:
        raise ValueError(f"{count:,} stored pairs are more than the limit of {(1 << 30) - 1:,}.")
    require_memory(120 * count + 200 * n, f"Clustering along {count:,} edges")
    rounds, is_fresh = _Rounds(graph, rule, np.ones(n) if sizes is None else sizes, job), True
    rounds.full_round(np.empty((0, 2), np.int64), np.arange(n))
    found: list[Floats] = []
    while True:
        g = rounds.g
        each, counts = np.arange(len(g.item)), g.end - g.start
        live = (g.nearest != NONE) & (g.height <= ceiling)
        mutual = live & (g.nearest[g.nearest] == each) & live[g.nearest]
        first, touched = np.flatnonzero(mutual & (each < g.nearest)), live & mutual[g.nearest]
        work, whole = counts[touched].sum() + _OVERHEAD * len(each), counts[live].sum()
        is_fair = len(first) * whole > _FAIR_SHARE * live.sum() * min(work, whole)
        if is_fresh and not is_fair and 2 * live.sum() >= len(each):
            return found, g
        couples = np.column_stack((first, g.nearest[first]))
        found.append(np.column_stack((g.item[couples], g.height[first])))
        fits = rounds.used + counts[mutual].sum() <= len(g.other)
        if is_fresh := not (is_fair and fits and work < 0.8 * whole):
            rounds.full_round(couples, np.flatnonzero(live & ~mutual))
        else:
            rounds.short_round(couples, np.flatnonzero(touched & ~mutual))
