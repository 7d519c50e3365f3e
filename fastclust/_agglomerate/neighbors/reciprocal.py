"""The nearest-neighbour chain, for as far as neighbour lists prove each step.

A reducible rule never brings a merged cluster nearer than the nearer of its parts. So a listed
value stays a lower bound when its cluster grows, and a list's limit still bounds all that is
unlisted. Exact distances are computed only for entries that reach the front. A chain whose tip has
nothing below its limit is stuck, and is left for a later search.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..._neighbors.lists import Lists, clear, front, longer, offer, padded
from ..._runtime.arrays import Floats, Ints
from ..._runtime.errors import Fallback
from ..._runtime.jit import helper, kernel, wide
from ..._runtime.job import Job
from ..._runtime.simd import LANES, load, maximum, store
from ..._runtime.unionfind import find
from ..margin import TIED, Margin, tie_bound, watches_ties
from ..merges import record
from ..rules import WARD, update
from ..weights import MOST_SIZE
from .clusters import height_between, join, keeper_first

DONE, DEPTH, CURSOR = range(3)
FOUND_TIE, PAUSED, FINISHED = -1, -2, -3  # any other outcome is a cluster that needs a search
_FREE, IN_CHAIN, _STUCK = range(3)


class Chain(NamedTuple):
    """A cluster lives in the slot of one of its parts."""

    state: Ints
    parent: Ints  # union-find over slots
    version: Ints  # by slot: 1, and 1 more for each merge
    known: Ints  # by entry: the version of its cluster for which the value is exact, or 0
    status: Ints
    links: Ints
    link_height: Floats
    merges: Floats  # in slots, the kept one first
    place: Ints  # scratch by slot: its place among the candidates of a merge, or -1
    candidate: Ints  # scratch
    values: Floats  # scratch


def new_chain(lists: Lists, exact: bool) -> Chain:
    n, room = lists.n, 2 * lists.k + LANES
    return Chain(
        state=np.zeros(3, np.int64),
        parent=np.arange(n, dtype=np.int32),
        version=np.ones(n, np.int32),
        known=np.full(n * lists.k, exact, np.int32),
        status=np.zeros(n, np.int8),
        links=np.empty(n, np.int64),
        link_height=np.empty(n),
        merges=np.empty((n, 3)),
        place=np.full(n, -1, np.int16),
        candidate=np.zeros((2, room), np.int64),
        values=np.ones((3, room)),
    )


@helper
def _proven_front(clusters: Any, lists: Lists, chain: Chain, a: int, cutoff: float) -> int:
    """The entry of least exact value in a's list, or -1 if that is above the cutoff."""
    while True:
        entry = front(lists, a)
        if lists.value[entry] > cutoff or lists.value[entry] == math.inf:
            return -1
        other = find(chain.parent, wide(lists.neighbor[entry]))
        version = chain.version[other]
        if other == lists.neighbor[entry] and chain.known[entry] == version:
            return entry
        repeated = other == a
        for twin in range(np.uint64(a * lists.k), np.uint64((a + 1) * lists.k)):
            repeated |= (lists.neighbor[twin] == other) & (chain.known[twin] == version)
        lists.value[entry] = math.inf
        if not repeated:
            lists.neighbor[entry], chain.known[entry] = other, version
            lists.value[entry] = height_between(clusters, a, other)


@helper
def nearest_listed(
    clusters: Any, lists: Lists, chain: Chain, margin: Margin, a: int, most: int
) -> tuple[int, float]:
    """Find the nearest below a's limit, and those that tie with it, up to `most` in all.

    Returns their number, and up to where they tie. They are in the first row of `chain.candidate`,
    and their heights in that of `chain.values`.
    """
    count, cutoff = 0, lists.limit[a]
    while count < most:
        entry = _proven_front(clusters, lists, chain, a, cutoff)
        if entry < 0:
            break
        cutoff = cutoff if count else tie_bound(margin, lists.value[entry])
        chain.candidate[0, count], chain.candidate[1, count] = lists.neighbor[entry], entry
        chain.values[0, count], lists.value[entry] = lists.value[entry], math.inf  # hides it
        count += 1
    for at in range(count):
        lists.value[chain.candidate[1, at]] = chain.values[0, at]
    return count, cutoff


@helper
def forget_heights(lists: Lists, chain: Chain, a: int) -> None:
    """Take the values in a's list to be only lower bounds."""
    for entry in range(a * lists.k, (a + 1) * lists.k):
        chain.known[entry] = 0


@helper
def _pool_candidates(clusters: Any, lists: Lists, chain: Chain, a: int, b: int) -> int:
    """Gather the clusters in either list, with a lower bound from each side."""
    count, limits = 0, (lists.limit[a], lists.limit[b])
    for side, owner in enumerate((a, b)):
        for entry in range(np.uint64(owner * lists.k), np.uint64((owner + 1) * lists.k)):
            other, value = find(chain.parent, wide(lists.neighbor[entry])), lists.value[entry]
            if value == math.inf or other in (a, b):
                continue
            at = wide(chain.place[other])
            if at < 0:
                at, count = count, count + 1
                chain.place[other], chain.candidate[0, at], chain.candidate[1, at] = at, other, 0
                chain.values[0, at], chain.values[1, at] = limits
                chain.values[2, at] = clusters.size[other]
            if other == lists.neighbor[entry] and chain.known[entry] == chain.version[other]:
                chain.values[side, at] = value
                chain.candidate[1, at] |= 1 << side
            elif not chain.candidate[1, at] >> side & 1:
                chain.values[side, at] = min(chain.values[side, at], value)
    return count


@helper
def _merge_lists(clusters: Any, lists: Lists, chain: Chain, a: int, b: int, height: float) -> None:
    count = _pool_candidates(clusters, lists, chain, a, b)
    from_a, from_b, sizes = chain.values[0], chain.values[1], chain.values[2]
    # Two more places stand for all unlisted clusters: Ward's bound is least at an extreme of size.
    for at, size in (
        (count, 1.0),
        (count + 1, MOST_SIZE if clusters.rule.definition == WARD else 1.0),
    ):
        from_a[at], from_b[at], sizes[at] = lists.limit[a], lists.limit[b], size
    for at in range(0, count + 2, LANES):
        x, y = maximum(load(from_a, at), height), maximum(load(from_b, at), height)
        bounds = update(
            clusters.rule, x, y, height, clusters.size[a], clusters.size[b], load(sizes, at)
        )
        store(from_a, at, bounds)
    limit = min(from_a[count], from_a[count + 1])
    clear(lists, a, math.inf)
    for at in range(count):
        offer(lists, a, chain.candidate[0, at], from_a[at])
    for entry in range(a * lists.k, (a + 1) * lists.k):
        other = lists.neighbor[entry]
        from_both = lists.value[entry] < math.inf and chain.candidate[1, chain.place[other]] == 3
        chain.known[entry] = chain.version[other] * from_both
    for at in range(count):
        chain.place[chain.candidate[0, at]] = -1
    lists.limit[a] = min(limit, lists.limit[a]) if count > lists.k else limit


@helper
def merge(clusters: Any, lists: Lists, chain: Chain, a: int, b: int) -> None:
    a, b = keeper_first(clusters, a, b)
    height = height_between(clusters, a, b)
    _merge_lists(clusters, lists, chain, a, b, height)
    join(clusters, a, b, height)
    chain.parent[b], chain.status[a] = a, _FREE
    chain.version[a] += 1
    record(chain.merges, chain.state[DONE], a, b, height)
    chain.state[DONE] += 1


@kernel
def follow_lists(
    clusters: Any, lists: Lists, chain: Chain, margin: Margin, may_search: bool, steps: int
) -> int:
    """Take some steps. If `may_search`, return a tip that is stuck, in place of abandoning it."""
    state, n = chain.state, len(chain.parent)
    for _ in range(steps):
        if state[DEPTH] == 0:
            start = state[CURSOR]
            while start < n and (chain.parent[start] != start or chain.status[start] == _STUCK):
                start += 1
            if start == n or state[DONE] == n - 1:
                return FINISHED
            state[CURSOR], state[DEPTH], chain.status[start] = start, 1, IN_CHAIN
            chain.links[0], chain.link_height[0] = start, math.inf
        depth = state[DEPTH]
        tip = chain.links[depth - 1]
        count, cutoff = nearest_listed(
            clusters, lists, chain, margin, tip, 1 + watches_ties(margin)
        )
        if count > 1:
            return FOUND_TIE
        neighbor, height = (chain.candidate[0, 0], chain.values[0, 0]) if count else (-1, math.inf)
        if watches_ties(margin):
            proven = cutoff < lists.limit[tip]
        else:
            proven = neighbor >= 0 or chain.link_height[depth - 1] <= cutoff < math.inf
        if not proven and may_search:
            return tip
        # On a tie the link before wins. Only rounding can point farther back into the chain.
        if (
            proven
            and depth > 1
            and (chain.link_height[depth - 1] <= height or chain.status[neighbor] == IN_CHAIN)
        ):
            merge(clusters, lists, chain, tip, chain.links[depth - 2])
            state[DEPTH] = depth - 2
        elif proven and chain.status[neighbor] == _FREE:
            chain.links[depth], chain.link_height[depth] = neighbor, height
            state[DEPTH], chain.status[neighbor] = depth + 1, IN_CHAIN
        else:
            for link in range(depth):
                chain.status[chain.links[link]] = _STUCK
            state[DEPTH] = 0
    return PAUSED


def exhaust(
    clusters: Any,
    lists: Lists,
    chain: Chain,
    margin: Margin,
    steps: int,
    job: Job,
    halts: Callable[[], bool] = bool,
) -> None:
    """Make every merge that the lists prove, unless the caller `halts` it first."""
    n = len(chain.parent)

    def advance() -> int:
        if halts():
            return n
        outcome = follow_lists(clusters, lists, chain, margin, False, steps)
        return {FOUND_TIE: -1, FINISHED: n}.get(outcome, int(chain.state[CURSOR]))

    if not job.resume("merging", n, advance):
        raise Fallback(TIED)


def survivors(chain: Chain, lists: Lists, ceiling: float = math.inf) -> Ints:
    """The slots of the live clusters, but for those that cannot merge again up to the ceiling."""
    live = np.flatnonzero(chain.parent == np.arange(len(chain.parent)))
    if ceiling == math.inf:
        return live
    nearest = lists.value.reshape(-1, lists.k)[live].min(axis=1)
    return live[np.minimum(nearest, lists.limit[live]) <= ceiling]


def unstick(chain: Chain) -> None:
    chain.status[:], chain.state[CURSOR] = _FREE, 0


def relist(lists: Lists, chain: Chain, live: Ints, fresh: Lists) -> None:
    """Give the clusters in the slots `live` exact lists, which number them from 0."""
    neighbor = live[fresh.neighbor]
    known = chain.version[neighbor] * (fresh.value < math.inf)
    for old, new in (lists.value, fresh.value), (lists.neighbor, neighbor), (chain.known, known):
        old.reshape(-1, lists.k)[live] = new.reshape(-1, lists.k)
    lists.limit[live] = fresh.limit[: len(live)]
    unstick(chain)


def lengthen(lists: Lists, chain: Chain) -> tuple[Lists, Chain]:
    """The same state, with longer lists."""
    lists = padded(lists, longer(lists.k))
    fresh = new_chain(lists, False)
    return lists, chain._replace(known=fresh.known, candidate=fresh.candidate, values=fresh.values)
