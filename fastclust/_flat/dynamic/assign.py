"""The cut's second stage: giving stray leaves to the nearest cluster on their composite branch."""

import functools
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..._distance.source import Source
from ..._runtime.arrays import Floats, Ints
from ..._runtime.job import Job, Span, spans
from ..._tree.tree import Layout, Tree, lay_out
from .branches import NONE, Branches

_STRAYS, _CELLS = 64, 1 << 19  # in one task, and distances in one block


class _Clusters(NamedTuple):
    """The clusters, numbered from left to right, so that those on one branch are one run."""

    members: Ints  # their leaves, in that order
    bounds: Ints  # cluster c is members[bounds[c] : bounds[c + 1]]
    branch: Ints  # by cluster: its name in `Branches`


class _Strays(NamedTuple):
    """The leaves to assign, party by party. One that has no party is a party of its own."""

    leaves: Ints
    first: Ints  # by stray: the first cluster that it may join
    end: Ints  # by stray: one past the last
    heads: Ints  # by party: its first stray


def _find_clusters(layout: Layout, b: Branches) -> _Clusters:
    members = layout.order[b.cluster[layout.order] != NONE]
    starts = np.flatnonzero(np.diff(b.cluster[members], prepend=NONE))
    return _Clusters(members, np.append(starts, len(members)), b.cluster[members[starts]])


def _find_strays(tree: Tree, layout: Layout, b: Branches, clusters: _Clusters) -> _Strays:
    """The leaves in no cluster whose host branch has a cluster on it."""
    leaves, bounds = np.flatnonzero((b.cluster == NONE) & (b.host != NONE)), clusters.bounds
    host, positions = tree.n + b.host[leaves], layout.first[clusters.members[bounds[:-1]]]
    first = positions.searchsorted(layout.first[host])
    end = positions.searchsorted(layout.first[host] + tree.size[host])
    party = np.where(b.party[leaves] == NONE, tree.n + leaves, b.party[leaves])
    # Strays in one task share their blocks of distances, so they should have about the same
    # candidates: as many members within a factor of 2, and starting at about the same place.
    order = np.lexsort((party, first, np.frexp(bounds[end] - bounds[first])[1]))
    order = order[(end > first)[order]]
    heads = np.flatnonzero(np.diff(party[order], prepend=NONE))
    return _Strays(leaves[order], first[order], end[order], heads)


def _tasks(strays: _Strays) -> list[Span]:
    """Runs of about _STRAYS strays that split no party."""
    count, heads = len(strays.leaves), strays.heads
    starts = np.unique(heads[heads.searchsorted(np.arange(0, count, _STRAYS), "right") - 1])
    return list(pairwise([*starts.tolist(), count]))


class _Distances:
    """Mean distances to clusters. Rows count through the members, and then through the strays."""

    def __init__(self, source: Source, clusters: _Clusters, strays: _Strays, job: Job) -> None:
        self.clusters, self.strays, self.job = clusters, strays, job
        self.block = source.rectangle(np.concatenate((clusters.members, strays.leaves)))

    def _sums(self, rows: Span, first: int, end: int) -> Floats:
        """By row, and by cluster from `first` to `end`: the summed distances to its members."""
        bounds, found = self.clusters.bounds, []
        left, right = bounds[first], bounds[end]
        for strip in spans(rows[1], _CELLS // (right - left) + 4, rows[0]):
            self.job.check()
            distances = self.block(strip, right, left)
            found.append(np.add.reduceat(distances, bounds[first:end] - left, axis=1))
        return np.concatenate(found)

    def diameter(self, cluster: int) -> float:
        """The greatest mean distance of a member to the others."""
        start, stop = self.clusters.bounds[cluster : cluster + 2]
        return self._sums((start, stop), cluster, cluster + 1).max() / (stop - start - 1)

    def nearest(self, some: Span) -> tuple[Ints, Floats, Ints]:
        """For each party in a run of strays: its nearest cluster, the distance, and its size."""
        (top, bottom), clusters, strays = some, self.clusters, self.strays
        first, end = strays.first[top:bottom].min(), strays.end[top:bottom].max()
        candidates, offset = np.arange(first, end), len(clusters.members)
        heads = strays.heads[slice(*strays.heads.searchsorted(some))]
        sizes = np.diff(heads, append=bottom)
        sums = np.add.reduceat(self._sums((offset + top, offset + bottom), first, end), heads - top)
        means = sums / np.outer(sizes, np.diff(clusters.bounds)[candidates])
        barred = (candidates < strays.first[heads, None]) | (candidates >= strays.end[heads, None])
        means[barred] = np.inf
        least = means.min(axis=1)
        # Of clusters that are equally near, the one that began first wins.
        tied = np.where(means == least[:, None], clusters.branch[candidates], np.inf)
        return candidates[tied.argmin(axis=1)], least, sizes


def assign_strays(source: Source, tree: Tree, b: Branches, ceiling: float, job: Job) -> Ints:
    """Each leaf's cluster, or NONE.

    A party goes as one, by the mean of all its distances. It joins the nearest cluster if that
    mean is below the ceiling, or below the cluster's diameter.
    """
    layout, assigned = lay_out(tree), b.cluster.copy()
    clusters = _find_clusters(layout, b)
    strays = _find_strays(tree, layout, b, clusters)
    if not len(strays.leaves):
        return assigned
    distances = _Distances(source, clusters, strays, job)
    diameter = functools.cache(distances.diameter)

    def assign(some: Span) -> None:
        nearest, means, sizes = distances.nearest(some)
        joins = [mean < ceiling or mean < diameter(c) for mean, c in zip(means, nearest.tolist())]
        by_party = np.where(joins, clusters.branch[nearest], NONE)
        assigned[strays.leaves[slice(*some)]] = by_party.repeat(sizes)

    job.map("assigning", assign, _tasks(strays))
    return assigned
