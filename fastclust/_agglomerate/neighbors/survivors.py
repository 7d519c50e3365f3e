"""Reducible rules under any metric: most merges from neighbour lists, the rest from a small matrix.

One pass over all pairs finds the lists. A second reduces all pairs to the distances between the
clusters that survive; while those are too many, it keeps only their lists. Both passes then repeat
on the survivors' matrix, until the matrix engine can finish quickly.
"""

import dataclasses
import math

import numpy as np

from ..._distance.scale import just_above
from ..._distance.source import Source
from ..._neighbors.search import Search
from ..._runtime.arrays import Floats, Ints
from ..._runtime.job import SLICE, Job
from ..._runtime.memory import available, require_memory
from ..._runtime.unionfind import number_sets
from ..margin import IGNORE_TIES, Margin, watches_ties
from ..matrix.engine import matrix_merges
from ..merges import name_items
from ..rules import WARD, Method
from ..stop import NEVER, Stop
from . import reciprocal
from .clusters import Members, new_members
from .reduction import cluster_lists, cluster_matrix
from .room import MOST_STORED, require_room

_SAMPLE = 2000
# Survivors; more go through both passes again. At 20,000 x 10, 2,000 costs 5% more and 9,000 20%.
_MATRIX_BELOW = 4500


def _list_length(source: Source) -> int:
    """Longer lists leave fewer survivors, which matters more as their matrix grows.

    At 20,000 x 10, lists of 16 take 3.5 times as long as those of 24 or 32, and of 64 1.3 times.
    Sparse rows pay more for each entry that they check, and take a third longer with those lengths.
    """
    if source.dear_pairs:
        return 16 if source.n < 30_000 else 32 if source.n < 80_000 else 64
    return 24 if source.n < 15_000 else 32 if source.n < 40_000 else 64


def _merge_from_lists(
    source: Source,
    method: Method,
    sizes: Floats,
    margin: Margin,
    ceiling: float,
    most: int,
    k: int,
    job: Job,
) -> tuple[Source, Members, reciprocal.Chain, Ints]:
    """Merge until no more than `most` clusters survive, or lists prove too little.

    The source that is returned has the items in the order of the members. The last result is the
    slots of the survivors, without those that are done.
    """
    n = source.n
    search, order = Search.of_source(source, k, job, any_rounding=not watches_ties(margin))
    # Stored items cannot be set aside one by one, so they need long lists to leave few survivors.
    within = just_above(ceiling * ceiling) if method.as_squares else ceiling
    within = within if source.computed else math.inf
    source, lists, size = search.source, search.all(k, within=within), sizes[order]
    if method.as_squares:
        np.sqrt(lists.value, out=lists.value)
        np.sqrt(lists.limit, out=lists.limit)
    members = new_members(source, method, size, order)
    # Ward's height between repeated rows is more than their distance.
    are_heights = method.definition != WARD or (members.inverse_mass * size == 0.5).all()
    chain = reciprocal.new_chain(lists, search.exact and are_heights)
    steps = SLICE // (256 * ((source.features or 16) + 16)) + 1
    reciprocal.exhaust(members, lists, chain, margin, steps, job)
    before, live = n, reciprocal.survivors(chain, lists, ceiling)
    while source.computed and most < len(live) <= 0.9 * before:
        fresh = cluster_lists(source, members, number_sets(chain.parent), live, k, job)
        reciprocal.relist(lists, chain, live, fresh)
        reciprocal.exhaust(members, lists, chain, margin, steps * len(live) // n + 1, job)
        before, live = len(live), reciprocal.survivors(chain, lists, ceiling)
    if not source.computed and len(live) > 1:
        live = reciprocal.survivors(chain, lists)
    return source, members, chain, live


def _refuse_early(source: Source, method: Method, stop: Stop, job: Job) -> None:
    """If memory may run out, judge from a sample, before the long first pass."""
    n, k = source.n, _list_length(source)
    require_memory(20 * k * n, f"Clustering {n:,} rows")
    # A sample says nothing of how many clusters would be done at a given height.
    if stop.height == math.inf and source.computed and n > 10 * _SAMPLE and 7 * n * n > available():
        sample = source.renumber(np.random.default_rng(0).choice(n, _SAMPLE, replace=False))[0]
        sizes, most = np.ones(_SAMPLE), MOST_STORED * _SAMPLE // n
        found = _merge_from_lists(
            sample, method, sizes, IGNORE_TIES, math.inf, most, k, job.inner()
        )
        estimate = n * len(found[3]) // _SAMPLE
        require_room(n, max(estimate, min(MOST_STORED, n // 3)))


def survivor_merges(
    source: Source, method: Method, sizes: Floats, margin: Margin, job: Job, stop: Stop = NEVER
) -> Floats:
    _refuse_early(source, method, stop, job)
    n, item = source.n, np.arange(source.n)
    found: list[Floats] = []
    while not found or source.n >= _MATRIX_BELOW:
        k = _list_length(source)
        arranged, members, chain, live = _merge_from_lists(
            source, method, sizes, margin, stop.ceiling(found), MOST_STORED, k, job
        )
        if not source.computed and 4 * len(live) > 3 * source.n:
            break  # another matrix would cost more than it saves
        item = item[members.item]
        found.append(name_items(chain.merges[: chain.state[reciprocal.DONE]], item))
        item, sizes = item[live], members.size[live]
        if len(live) <= 1:
            break
        require_room(n, len(live))
        source = cluster_matrix(arranged, members, number_sets(chain.parent), live, job)
        method = dataclasses.replace(method, as_squares=False, of_points=False)  # it holds heights
        del arranged, members
    if len(item) > 1:
        found.append(name_items(matrix_merges(source, method, job, sizes, margin), item))
    return np.concatenate(found)
