"""The cut's second stage: giving stray leaves to the nearest cluster on their composite branch."""

import functools
from itertools import pairwise

import numpy as np

from ..._distance.source import Source
from ..._runtime.arrays import Floats, Ints
from ..._runtime.job import Job, Span, spans
from ..._tree.tree import Tree, lay_out
from .branches import NONE, Branches

_STRAYS, _CELLS = 64, 1 << 19  # in one task, and distances in one block


def assign_strays(source: Source, tree: Tree, b: Branches, ceiling: float, job: Job) -> Ints:
    """Each leaf's cluster, or NONE. A party goes as one, by the mean of all its distances."""
    n, layout, cluster = tree.n, lay_out(tree), b.cluster.copy()
    # In the order of the leaves, a branch's clusters are one run of the members.
    members = layout.order[cluster[layout.order] != NONE]
    strays = np.flatnonzero((cluster == NONE) & (b.host != NONE))
    if not (len(members) and len(strays)):
        return cluster
    bounds = np.append(np.flatnonzero(np.diff(cluster[members], prepend=NONE)), len(members))
    node, starts = n + b.host[strays], layout.first[members[bounds[:-1]]]
    low = starts.searchsorted(layout.first[node])
    high = starts.searchsorted(layout.first[node] + tree.size[node])
    party = np.where(b.party[strays] == NONE, n + strays, b.party[strays])
    # Strays with about the same candidates share their blocks of distances.
    order = np.lexsort((party, low, np.frexp(bounds[high] - bounds[low])[1]))
    order = order[(high > low)[order]]
    strays, low, high, party = strays[order], low[order], high[order], party[order]
    heads = np.flatnonzero(np.diff(party, prepend=NONE))
    block = source.rectangle(np.concatenate((members, strays)))

    def sums(rows: Span, first: int, end: int) -> list[Floats]:
        """For strips of rows: each one's summed distances to each of these clusters."""
        left, right = bounds[first], bounds[end]
        found = []
        for strip in spans(rows[1], _CELLS // (right - left) + 4, rows[0]):
            job.check()
            found.append(np.add.reduceat(block(strip, right, left), bounds[first:end] - left, 1))
        return found

    @functools.cache
    def diameter(c: int) -> float:
        """The greatest mean distance of a member to the others."""
        own = slice(bounds[c], bounds[c + 1])
        total = np.concatenate(sums((own.start, own.stop), c, c + 1))[:, 0]
        return total.max() / (own.stop - own.start - 1)

    def assign(some: Span) -> None:
        top, bottom = some
        first, end, own = low[top:bottom].min(), high[top:bottom].max(), slice(top, bottom)
        by_stray = np.concatenate(sums((len(members) + top, len(members) + bottom), first, end))
        leaders = heads[heads.searchsorted(top) : heads.searchsorted(bottom)]
        sizes, each = np.diff(leaders, append=bottom), np.arange(first, end)
        means = np.add.reduceat(by_stray, leaders - top) / np.outer(sizes, np.diff(bounds)[each])
        means[(each < low[leaders, None]) | (each >= high[leaders, None])] = np.inf
        # Of clusters that are equally near, the one that began first wins.
        names, least = b.cluster[members[bounds[each]]], means.min(axis=1)
        best = np.where(means == least[:, None], names, n).argmin(axis=1)
        near = [d < ceiling or d < diameter(first + c) for d, c in zip(least, best.tolist())]
        cluster[strays[own]] = np.where(near, names[best], NONE).repeat(sizes)

    marks = np.unique(heads[heads.searchsorted(np.arange(0, len(strays), _STRAYS), "right") - 1])
    job.map("assigning", assign, list(pairwise([*marks.tolist(), len(strays)])))
    return cluster
