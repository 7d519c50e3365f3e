"""Single linkage from a minimum spanning tree, by Borůvka's rounds on neighbour lists.

In each round, every component whose shortest outgoing edge the lists prove takes that edge. To
follow SciPy through ties, it also notes all edges that tie with it. Those are all the edges of any
minimum spanning tree, so Prim's algorithm on them alone takes the steps that SciPy takes.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..._distance.source import Source
from ..._distance.views import View, distance
from ..._neighbors.lists import LONGEST, Lists, keep_longer, longer, padded
from ..._neighbors.search import Search, lists_last_bit
from ..._runtime.arrays import Floats, Ints
from ..._runtime.errors import Fallback
from ..._runtime.jit import helper, kernel, wide
from ..._runtime.job import SLICE, Job, spans
from ..._runtime.memory import require_memory
from ..._runtime.rows import split_copies
from ..._runtime.simd import LANES, minimum
from ..._runtime.unionfind import find, number_sets
from ..margin import looks_tied
from ..merges import name_items, record
from ..stop import NEVER, Stop
from .prim import prim_order

_MOST_ROUNDS = 64  # on one set of lists; from 8 up the time is the same, and 2 adds a third
_FORESIGHT = 1.25  # points search again if they would be in doubt were edges this much longer
_PILOTS = 32  # one point in this many searches first, to give the others a limit; it saves 5%


class _Forest(NamedTuple):
    label: Ints  # by point: its component
    target: Ints  # by point: its nearest listed point outside; itself if unknown; -1 if none
    gap: Floats  # by point: how far that is
    exact: bool  # whether lists hold distances, and not just lower bounds
    all_ties: bool


@kernel
def _find_exits(source: View, lists: Lists, f: _Forest, points: Ints) -> None:
    for point in points:
        p = np.uint64(point)
        if f.target[p] < 0 or f.label[np.uint64(f.target[p])] != f.label[p]:
            continue
        target, gap = -1, math.inf
        for entry in range(np.uint64(point * lists.k), np.uint64((point + 1) * lists.k)):
            other, value = wide(lists.neighbor[entry]), lists.value[entry]
            if value >= gap:
                break
            if f.label[np.uint64(other)] != f.label[p]:
                value = value if f.exact else distance(source, point, other)
                target, gap = (other, value) if value < gap else (target, gap)
        f.target[p], f.gap[p] = target, gap


@kernel
def _lower(f: _Forest, points: Ints, best: Floats, out: Ints) -> int:
    """Note the points' exits in `best`, and list the points that have one."""
    count = 0
    for p in points:
        component = np.uint64(f.label[np.uint64(p)])
        best[component] = minimum(best[component], f.gap[np.uint64(p)])
        out[np.uint64(count)] = p
        count += f.target[np.uint64(p)] >= 0
    return count


@kernel
def _doubtful(lists: Lists, f: _Forest, points: Ints, best: Floats, out: Ints) -> int:
    """List the points that may have an unlisted edge as good as their component's best."""
    count = 0
    for p in points:
        bound, limit = best[np.uint64(f.label[np.uint64(p)])], lists.limit[np.uint64(p)]
        out[count] = p
        count += (limit < bound) | (f.all_ties & (limit == bound) & (limit < math.inf))
    return count


@helper
def _note_ties(source: View, lists: Lists, f: _Forest, p: int, edges: Floats, count: int) -> int:
    for entry in range(p * lists.k, (p + 1) * lists.k):
        other = wide(lists.neighbor[entry])
        tied = lists.value[entry] <= f.gap[p] and f.label[other] != f.label[p]
        if tied and distance(source, p, other) == f.gap[p]:
            record(edges, count, p, other, f.gap[p])
            count += 1
    return count


@kernel
def _link(
    source: View,
    lists: Lists,
    f: _Forest,
    points: Ints,
    best: Floats,
    parent: Ints,
    linked: Ints,
    edges: Floats,
) -> int:
    """Join each component along its best edge, unless that is negative. Counts the edges noted."""
    count = 0
    for p in points:
        if f.gap[np.uint64(p)] != best[np.uint64(f.label[np.uint64(p)])] or f.target[p] < 0:
            continue
        if f.all_ties:
            count = _note_ties(source, lists, f, p, edges, count)
        # One edge each, or a tied edge between two other components could be enclosed unnoted.
        if linked[f.label[p]]:
            continue
        a, b = find(parent, f.label[p]), find(parent, f.label[f.target[p]])
        parent[max(a, b)], linked[f.label[p]] = min(a, b), True
        if a != b and not f.all_ties:
            record(edges, count, p, f.target[p], f.gap[p])
            count += 1
    return count


def _length_for_ties(source: Source) -> int:
    """The length that lists start with on tied data. They are lengthened if it is too little.

    In few columns a second search is cheap: on rounded rows, 8 takes half the time of 32. Without a
    geometry it is a whole pass, and on categories 16 takes 2.5 times as long as 32.
    """
    if source.geometry is None or source.features > 12:
        return 32
    return LANES if lists_last_bit(source) else 16


class _Rounds:
    def __init__(
        self, source: Source, all_ties: bool, ceiling: float, joined: Ints | None, job: Job
    ) -> None:
        n, self.job = source.n, job
        k = _length_for_ties(source) if all_ties and looks_tied(source) else LANES
        self.search, self.order = Search.of_source(source, k, job, any_rounding=not all_ties)
        label = np.arange(n) if joined is None else joined[self.order]
        within = min(ceiling, self.search.usual_height(4 * k))
        self.lists = self.listed(k, None if joined is None else label, within)
        self.everyone, self.scratch = np.arange(n), np.empty(n, np.int64)
        self.open = self.everyone  # each point whose list may still lead outside, once
        self.forest = _Forest(label, np.arange(n), np.empty(n), self.search.exact, all_ties)
        self.components, self.in_doubt = int(label.max()) + 1, True

    def listed(self, k: int, labels: Ints | None, within: Any) -> Lists:
        """Fresh lists, longer than k if those would be too full of ties to prove anything."""
        try:
            return self.search.all(k, labels, within)
        except Fallback:
            if k == LONGEST:
                raise
        return self.listed(longer(k), labels, within)

    def look(self, points: Ints, best: Floats) -> Ints:
        """Bring these points' exits up to date, and return those that have one."""
        source, lists, forest = self.search.source.pair_view, self.lists, self.forest
        self.job.map(
            "edges",
            lambda span: _find_exits(source, lists, forest, points[span[0] : span[1]]),
            spans(len(points), SLICE // 256),
        )
        return self.scratch[: _lower(forest, points, best, self.scratch)].copy()

    def doubtful(self, points: Ints, best: Floats) -> Ints:
        return self.scratch[: _doubtful(self.lists, self.forest, points, best, self.scratch)].copy()

    def query(self, points: Ints, best: Floats) -> Ints:
        """Search the tree for these points, and return those still in doubt."""
        label = self.forest.label
        lists = self.lists._replace(wanted=self.lists.k if self.forest.all_ties else 2)
        for piloting in (True, False):
            some = points[::_PILOTS].copy() if piloting else self.doubtful(points, best)
            self.search.query(lists, some, best[label[some]], label if piloting else None)
            self.open = np.append(self.open, some[self.forest.target[some] < 0])
            self.forest.target[some] = some
            self.look(some, best)
        return self.doubtful(points, best)

    def run(self, ceiling: float) -> Floats:
        """One round. Returns its edges, which are none if the lists prove nothing."""
        forest, best = self.forest, np.full(self.components, ceiling)
        self.open = self.look(self.open, best)
        if self.search.walks and self.components <= 64:
            best[np.bincount(forest.label).argmax()] = -1.0  # the others will find the largest
        doubtful = self.doubtful(self.everyone, best)
        if len(doubtful) and self.search.walks:
            doubtful = self.query(doubtful, best)
        best[forest.label[doubtful]], self.in_doubt = -1.0, len(doubtful) > 0
        parent, linked = np.arange(self.components), np.zeros(self.components, np.bool_)
        edges = np.empty((len(self.lists.value) if forest.all_ties else self.components, 3))
        source = self.search.source.pair_view
        count = _link(source, self.lists, forest, self.open, best, parent, linked, edges)
        numbers = number_sets(parent)
        numbers.take(forest.label, out=forest.label, mode="clip")
        self.components = int(numbers.max()) + 1
        return name_items(edges[:count], self.order)

    def relist(self, ceiling: float, k: int) -> None:
        """Search again for the points that are in doubt, or that soon would be."""
        best = np.full(self.components, ceiling)
        self.look(self.open, best)
        asked = self.doubtful(self.everyone, best * _FORESIGHT)
        within = np.zeros(self.lists.n)
        within[asked] = ceiling
        self.lists = padded(self.lists, k)
        if len(asked):
            fresh = self.listed(k, self.forest.label, within)
            self.lists = padded(self.lists, fresh.k)
            keep_longer(self.lists, fresh)
        self.forest.target[:] = self.open = self.everyone


def spanning_merges(
    source: Source, all_ties: bool, job: Job, stop: Stop = NEVER, joined: Ints | None = None
) -> Floats:
    """The edges of a minimum spanning tree; with `all_ties`, those of every one.

    Items with the same label in `joined` count as connected already.
    """
    n = source.n
    require_memory(n * (32 * source.features + 250), f"Clustering {n:,} rows")
    rounds, age = _Rounds(source, all_ties, stop.height, joined, job), 0
    found: list[Floats] = []
    while (before := rounds.components) > 1:
        ceiling = stop.ceiling(found)
        found.append(rounds.run(ceiling))
        age += 1
        if rounds.components == before and not rounds.in_doubt:
            break
        if all_ties and age == 1 and 4 * (before - rounds.components) < before - 1:
            if rounds.lists.k == LONGEST:  # fresh lists proved little
                raise Fallback("more distances tie than a list holds")
            rounds.relist(ceiling, longer(rounds.lists.k))
            age = 0
        elif rounds.components == before or age == _MOST_ROUNDS:
            rounds.relist(ceiling, rounds.lists.k)
            age = 0
    return np.concatenate(found)


def in_scipy_order(source: Source, job: Job) -> Floats:
    """SciPy's merges, in order. A copy of a row hangs from the first, and needs no list."""
    original = source.first_copies()
    items, copies = split_copies(original)
    if not len(copies):
        return prim_order(spanning_merges(source, True, job), source.n)
    own = source.pairs(original[copies], copies)
    edges = np.column_stack((original[copies], copies, own))
    if len(items) > 1:
        between = name_items(spanning_merges(source.renumber(items)[0], True, job), items)
        spread = np.zeros(source.n)
        spread[original[copies]] = own
        if (between[:, 2:] < spread[between[:, :2].astype(np.int64)]).any():
            raise Fallback("rounding puts a row nearer to another than to its copy")
        edges = np.concatenate((edges, between))
    return prim_order(edges, source.n)
