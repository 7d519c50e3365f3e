"""SciPy's own chain, on centres and lists, for rows that repeat or tie.

SciPy lists merges of equal height in the order in which its chain comes to them. So this chain
takes the same steps, and searches whenever its tip's list proves nothing. Where neighbours or
heights nearly tie, SciPy's rounding decides, and `history.py` works that out.

The copies of a row are one cluster here, since SciPy always joins them in the order of their rows:
all that are left when the chain comes to them from outside, and the next one when it starts among
them. Until the last has joined, the nearest part of them is a single row, so they count as one.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..._distance.source import Source
from ..._distance.views import distance
from ..._neighbors.lists import LONGEST, Lists
from ..._neighbors.lookup import follow, look_up, new_lookup
from ..._runtime.arrays import Floats, Ints
from ..._runtime.errors import Fallback
from ..._runtime.jit import helper, kernel, wide
from ..._runtime.job import Job
from ..._runtime.rows import split_copies
from ..._runtime.unionfind import find
from ..margin import ONLY_ROUNDING, ROUNDING, Margin, require_clear_heights, tie_bound
from ..merges import record, sort_by_height
from ..rules import WARD, Method
from .clusters import Geometric
from .geometric import LONG_LIST, SHORT_LIST, cover_rounding, in_space
from .history import MADE, WORK, History, find_heights, new_history, remember, scipy_distance
from .reciprocal import (
    CURSOR,
    DEPTH,
    DONE,
    IN_CHAIN,
    Chain,
    forget_heights,
    lengthen,
    merge,
    nearest_listed,
    new_chain,
    survivors,
)

# Columns. With no more, lists of 16 take four fifths of the time of longer ones on tied rows. On
# embeddings a search is dearer, and the longer ones win.
_NARROW = 128
_STEPS = 1000  # of which each may search every cluster
_STALE = 0.7  # the share of a screen's clusters that are left when it is built again
_TOO_LARGE, _LIST_FULL, _LOOP = -1, -2, -3
_REASONS = {
    _TOO_LARGE: "the clusters that tie are too large",
    _LIST_FULL: "more clusters tie than a list holds",
    _LOOP: "rounding leads the chain back into itself",
}
_TYPED_DIGITS = 6  # of a threshold


class _Rows(NamedTuple):
    searches: Ints  # one value: how often the tip has just been listed
    slot: Ints  # by row
    next_copy: Ints  # by row, or -1
    last: Ints  # by slot: the highest row that has joined, which is the cluster's slot in SciPy
    copies: Floats  # by slot: how many rows it stands for at first
    merges: Floats
    history: History


@helper
def _written(rows: _Rows) -> int:
    return rows.history.state[MADE] - len(rows.slot)


@helper
def _write(rows: _Rows, x: int, y: int, height: float, of_rows: bool) -> None:
    """With `of_rows`, the height is that of rows x and y, which the source has to its last bit."""
    record(rows.merges, _written(rows), x, y, height)
    remember(rows.history, x, y, distance(rows.history.source, x, y) if of_rows else math.nan)


@helper
def _join_copy(clusters: Geometric, lists: Lists, chain: Chain, rows: _Rows, a: int) -> bool:
    """Returns whether that was the last. It brings no cluster nearer, so lists stay bounds."""
    _write(rows, rows.last[a], rows.next_copy[rows.last[a]], 0.0, True)
    rows.last[a] = rows.next_copy[rows.last[a]]
    if rows.next_copy[rows.last[a]] >= 0:
        return False
    clusters.size[a] = rows.copies[a]
    if clusters.rule.definition == WARD:
        clusters.centres.inverse_mass[a] = 0.5 / rows.copies[a]
    chain.version[a] += 1
    forget_heights(lists, chain, a)
    return True


@helper
def _break_tie(chain: Chain, rows: _Rows, count: int) -> int:
    """SciPy's choice among the tip's candidates, or -1 if that would take too long to find."""
    h, depth = rows.history, chain.state[DEPTH]
    tip = h.node[rows.last[chain.links[depth - 1]]]
    chosen, least, lowest = -1, math.inf, 0
    for at in range(count):
        other = chain.candidate[0, at]
        # A row with copies to come has two parts that may be nearest: those joined, and the next.
        joined, following = rows.last[other], rows.next_copy[rows.last[other]]
        farther = following >= 0 and h.rule.definition == WARD and h.size[h.node[joined]] > 1
        for slot in (-1 if farther else joined, following):
            if slot < 0:
                continue
            value = scipy_distance(h, tip, h.node[slot])
            if math.isnan(value):
                return -1
            rank = -1 if depth > 1 and other == chain.links[depth - 2] else slot
            if value < least or (value == least and rank < lowest):
                chosen, least, lowest = other, value, rank
    return chosen


@kernel
def _follow(
    clusters: Geometric, lists: Lists, chain: Chain, lookup: Any, rows: _Rows, margin: Margin
) -> int:
    """Take some steps. Return the merges done so far, or one of the _REASONS."""
    state, centres, history = chain.state, clusters.centres, rows.history
    pause = history.state[WORK] + history.pause
    for _ in range(_STEPS):
        if _written(rows) == len(rows.merges) or history.state[WORK] > pause:
            break
        depth = state[DEPTH]
        if depth == 0:
            reached = find(chain.parent, rows.slot[state[CURSOR]])
            if rows.last[reached] != state[CURSOR]:
                state[CURSOR] += 1
                continue
        else:
            tip = chain.links[depth - 1]
            count, cutoff = nearest_listed(clusters, lists, chain, margin, tip, lists.k)
            if cutoff >= lists.limit[tip]:  # bounds nearly always suffice, so they come first
                if rows.searches[0] == 2:
                    return _LIST_FULL
                look_up(lookup, centres, tip, lists, rows.searches[0] == 1)
                forget_heights(lists, chain, tip)
                rows.searches[0] += 1
                continue
            rows.searches[0] = 0
            reached = chain.candidate[0, 0] if count == 1 else _break_tie(chain, rows, count)
            if reached < 0:
                return _TOO_LARGE
        kept = gone = reached
        if rows.next_copy[rows.last[reached]] >= 0:
            if not _join_copy(clusters, lists, chain, rows, reached):
                continue
        elif depth > 1 and reached == chain.links[depth - 2]:
            of_rows = clusters.size[reached] + clusters.size[chain.links[depth - 1]] == 2
            merge(clusters, lists, chain, chain.links[depth - 1], reached)
            made = chain.merges[state[DONE] - 1]
            kept, gone = wide(made[0]), wide(made[1])
            _write(rows, rows.last[kept], rows.last[gone], made[2], of_rows)
            rows.last[kept], state[DEPTH] = max(rows.last[kept], rows.last[gone]), depth - 2
        elif chain.status[reached] == IN_CHAIN:
            return _LOOP
        else:
            chain.links[depth], chain.status[reached] = reached, IN_CHAIN
            state[DEPTH] = depth + 1
            continue
        follow(lookup, centres, kept, gone)
    return _written(rows)


def _arrange_rows(original: Ints, firsts: Ints, history: History) -> _Rows:
    """`firsts` has each slot's first row."""
    n, by_original = len(original), original.argsort(kind="stable")
    slot, next_copy = np.empty(n, np.int64), np.full(n, -1)
    slot[firsts] = np.arange(len(firsts))
    same = np.diff(original[by_original]) == 0
    next_copy[by_original[:-1][same]] = by_original[1:][same]
    copies = np.bincount(original)[firsts].astype(np.float64)
    merges = np.empty((n - 1, 3))
    return _Rows(np.zeros(1, np.int64), slot[original], next_copy, firsts, copies, merges, history)


def _near_round(values: Floats, margin: Margin) -> Any:
    """Which values only rounding may part from a number of few digits."""
    unit = 10.0 ** (np.ceil(np.log10(np.maximum(values, 1e-290))) - _TYPED_DIGITS)
    return np.abs(values - np.round(values / unit) * unit) <= tie_bound(margin, values) - values


def _in_order(rows: _Rows, margin: Margin, job: Job) -> Floats:
    """The merges as SciPy sorts them, with its last bits wherever those can matter.

    They do for heights that nearly tie. On rounded rows they also do for a height that lands on a
    threshold that someone would type, such as 3 or the root of 2.
    """
    merges, n = rows.merges, len(rows.slot)
    heights, exact = merges[:, 2], rows.history.height[n:]
    require_clear_heights(heights, margin)
    order = heights.argsort()
    close = np.flatnonzero(heights[order[1:]] <= tie_bound(margin, heights[order[:-1]]))
    needed = _near_round(heights, margin)
    if rows.history.rule.definition == WARD:
        needed |= _near_round(heights * heights, margin)
    needed[order[close]] = needed[order[close + 1]] = True
    if not find_heights(rows.history, n + np.flatnonzero(needed), job):
        raise Fallback(_REASONS[_TOO_LARGE])
    merges[:, 2] = np.where(np.isnan(exact), heights, exact)
    return sort_by_height(merges)


def ordered_chain_merges(source: Source, method: Method, job: Job) -> Floats:
    original = source.first_copies()
    items = split_copies(original)[0]
    if len(items) < 2:
        raise Fallback(ONLY_ROUNDING)
    search, error = in_space(source, items, method, np.ones(len(items)), job)
    search.arrange(SHORT_LIST)
    k = SHORT_LIST if search.walks else 16 if source.features <= _NARROW else LONG_LIST
    lists = search.all(k, within=search.usual_height(2 * k))
    margin = cover_rounding(search, lists, error, ROUNDING)
    if error and len(items) < source.n and lists.value.min() <= margin.absolute:
        raise Fallback("rounding may put a row nearer to another than to its copy")
    tree = search.tree if search.walks else None
    clusters, chain = search.items, new_chain(lists, True)
    rows = _arrange_rows(original, items[clusters.item], new_history(source, method))
    lookup, listed = new_lookup(clusters.centres, tree, job), len(items)

    def advance() -> int:
        nonlocal lookup, listed, lists, chain
        if not tree and 1 < len(items) - chain.state[DONE] < _STALE * listed:
            live = survivors(chain, lists)
            lookup, listed = new_lookup(clusters.centres, None, job, live), len(live)
        done = _follow(clusters, lists, chain, lookup, rows, margin)
        if done == _LIST_FULL and lists.k < LONGEST:
            (lists, chain), rows.searches[0] = lengthen(lists, chain), 0
            return advance()
        if done < 0:
            raise Fallback(_REASONS[done])
        return done

    job.resume("merging", source.n - 1, advance)
    return _in_order(rows, margin, job)
