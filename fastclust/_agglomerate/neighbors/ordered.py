"""SciPy's own chain, on centres and lists, for rows that repeat.

The tree above the copies of a row has no tie, but SciPy lists the merges of copies in the order in
which its chain comes to them. So this chain takes the same steps, and searches whenever its tip's
list proves nothing.

The copies of a row are one cluster here, since SciPy always joins them in the order of their rows:
all that are left when the chain comes to them from outside, and the next one when it starts among
them. Until the last has joined, the nearest part of them is a single row, so they count as one.
"""

from typing import Any, NamedTuple

import numpy as np

from ..._distance.source import Source
from ..._neighbors.lists import Lists
from ..._neighbors.lookup import follow, look_up, new_lookup
from ..._runtime.arrays import Floats, Ints
from ..._runtime.errors import Fallback
from ..._runtime.jit import helper, kernel, wide
from ..._runtime.job import Job
from ..._runtime.rows import split_copies
from ..._runtime.unionfind import find
from ..margin import ROUNDING, TIED, Margin, looks_tied, require_clear_order
from ..merges import record
from ..rules import WARD, Method
from .clusters import Geometric
from .geometric import LONG_LIST, SHORT_LIST, cover_rounding, in_space
from .reciprocal import (
    CURSOR,
    DEPTH,
    DONE,
    Chain,
    forget_heights,
    merge,
    nearest_listed,
    new_chain,
    survivors,
)

_STEPS = 1000  # of which each may search every cluster
_GLANCE = 2000  # rows that show whether ties are everywhere
_STALE = 0.7  # the share of a screen's clusters that are left when it is built again
_WRITTEN, _SEARCHES = range(2)
_OF_TWO_ROWS = -1.0  # stands for a height that the source gives to SciPy's last bit


class _Rows(NamedTuple):
    state: Ints
    slot: Ints  # by row
    next_copy: Ints  # by row, or -1
    last: Ints  # by slot: the highest row that has joined, which is the cluster's slot in SciPy
    copies: Floats  # by slot: how many rows it stands for at first
    merges: Floats


@helper
def _write(rows: _Rows, a: int, b: int, height: float) -> None:
    record(rows.merges, rows.state[_WRITTEN], a, b, height)
    rows.state[_WRITTEN] += 1


@helper
def _join_copy(clusters: Geometric, lists: Lists, chain: Chain, rows: _Rows, a: int) -> bool:
    """Returns whether that was the last. It brings no cluster nearer, so lists stay bounds."""
    _write(rows, rows.last[a], rows.next_copy[rows.last[a]], _OF_TWO_ROWS)
    rows.last[a] = rows.next_copy[rows.last[a]]
    if rows.next_copy[rows.last[a]] >= 0:
        return False
    clusters.size[a] = rows.copies[a]
    if clusters.rule.definition == WARD:
        clusters.centres.inverse_mass[a] = 0.5 / rows.copies[a]
    chain.version[a] += 1
    forget_heights(lists, chain, a)
    return True


@kernel
def _follow(
    clusters: Geometric, lists: Lists, chain: Chain, lookup: Any, rows: _Rows, margin: Margin
) -> int:
    """Take some steps. Return the merges done so far, or -1 on meeting a tie."""
    state, centres = chain.state, clusters.centres
    for _ in range(_STEPS):
        if rows.state[_WRITTEN] == len(rows.merges):
            break
        depth = state[DEPTH]
        if depth == 0:
            reached = find(chain.parent, rows.slot[state[CURSOR]])
            if rows.last[reached] != state[CURSOR]:
                state[CURSOR] += 1
                continue
        else:
            tip = chain.links[depth - 1]
            reached, _, cutoff, tied = nearest_listed(clusters, lists, chain, margin, tip)
            if tied or (rows.state[_SEARCHES] == 2 and cutoff >= lists.limit[tip]):
                return -1
            if cutoff >= lists.limit[tip]:  # bounds nearly always suffice, so they come first
                look_up(lookup, centres, tip, lists, rows.state[_SEARCHES] == 1)
                forget_heights(lists, chain, tip)
                rows.state[_SEARCHES] += 1
                continue
            rows.state[_SEARCHES] = 0
        kept = gone = reached
        if rows.next_copy[rows.last[reached]] >= 0:
            if not _join_copy(clusters, lists, chain, rows, reached):
                continue
        elif depth > 1 and reached == chain.links[depth - 2]:
            of_rows = clusters.size[reached] + clusters.size[chain.links[depth - 1]] == 2
            merge(clusters, lists, chain, chain.links[depth - 1], reached)
            made = chain.merges[state[DONE] - 1]
            kept, gone = wide(made[0]), wide(made[1])
            _write(rows, rows.last[kept], rows.last[gone], _OF_TWO_ROWS if of_rows else made[2])
            rows.last[kept], state[DEPTH] = max(rows.last[kept], rows.last[gone]), depth - 2
        elif depth == len(chain.links):  # only rounding could lead back into the chain
            return -1
        else:
            chain.links[depth], state[DEPTH] = reached, depth + 1
            continue
        follow(lookup, centres, kept, gone)
    return rows.state[_WRITTEN]


def _arrange_rows(original: Ints, firsts: Ints) -> _Rows:
    """`firsts` has each slot's first row."""
    n, by_original = len(original), original.argsort(kind="stable")
    slot, next_copy = np.empty(n, np.int64), np.full(n, -1)
    slot[firsts] = np.arange(len(firsts))
    same = np.diff(original[by_original]) == 0
    next_copy[by_original[:-1][same]] = by_original[1:][same]
    copies = np.bincount(original)[firsts].astype(np.float64)
    return _Rows(
        np.zeros(2, np.int64), slot[original], next_copy, firsts, copies, np.empty((n - 1, 3))
    )


def ordered_chain_merges(source: Source, method: Method, job: Job) -> Floats:
    original = source.first_copies()
    items = split_copies(original)[0]
    if len(items) < 2 or looks_tied(source.renumber(items[:_GLANCE])[0]):
        raise Fallback("the first distinct rows have tied neighbours")
    search, error = in_space(source, items, method, np.ones(len(items)), job)
    search.arrange(SHORT_LIST)
    k = SHORT_LIST if search.walks else LONG_LIST
    lists = search.all(k, within=search.usual_height(2 * k))
    margin = cover_rounding(search, lists, error, ROUNDING)
    clusters, chain = search.items, new_chain(lists, True)
    rows = _arrange_rows(original, items[clusters.item])
    lookup, listed = new_lookup(clusters.centres, search.tree, job), len(items)

    def advance() -> int:
        nonlocal lookup, listed
        if not search.tree and 1 < len(items) - chain.state[DONE] < _STALE * listed:
            live = survivors(chain, lists)
            lookup, listed = new_lookup(clusters.centres, None, job, live), len(live)
        return _follow(clusters, lists, chain, lookup, rows, margin)

    if not job.resume("merging", source.n - 1, advance):
        raise Fallback(TIED)
    merges, exact = rows.merges, rows.merges[:, 2] == _OF_TWO_ROWS
    merges[exact, 2] = source.pairs(*np.ascontiguousarray(merges[exact, :2].T, np.int64))
    order = merges[:, 2].argsort(kind="stable")
    require_clear_order(merges[order, 2], margin, settled=exact[order][1:] & exact[order][:-1])
    return merges[order]
