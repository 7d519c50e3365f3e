"""Reducible rules under any metric: most merges from neighbour lists, the rest from a small matrix.

One pass over all pairs finds the lists. A second reduces all pairs to the distances between the
clusters that survive; while those are too many, it keeps only their lists. Both passes then repeat
on the survivors' matrix, until the dense engine can finish quickly.
"""

import math

import numpy as np

from ..._distance.source import Points, Source, Stored
from ..._neighbors.search import Search
from ..._runtime.arrays import Floats
from ..._runtime.job import SLICE, Job
from ..._runtime.memory import available, require_memory
from ..._runtime.unionfind import number_sets
from ..dense.engine import ADVICE, dense_merges
from ..dense.table import pool_size
from ..margin import IGNORE_TIES, Margin, Tied, watches_ties
from ..merges import name_items
from ..rules import WARD, Method
from . import reciprocal
from .clusters import Members
from .reduction import cluster_lists, cluster_matrix

_SAMPLE = 2000
_MOST_STORED = 16_000  # survivors, whose matrix takes 1 GB; more are listed again first
_DENSE_BELOW = 4500  # survivors; more go through both passes again


def _list_length(n: int) -> int:
    """Longer lists leave fewer survivors, which matters more as their matrix grows."""
    return 24 if n < 15_000 else 32 if n < 40_000 else 64


def _merge_from_lists(
    search: Search, method: Method, sizes: Floats, margin: Margin, most: int, job: Job
) -> tuple[Members, reciprocal.Chain]:
    n, lists = search.source.n, search.all()
    if method.rooted:
        np.sqrt(lists.value, out=lists.value)
        np.sqrt(lists.limit, out=lists.limit)
    size = sizes[search.order]
    members = Members(
        rule=method.rule,
        size=size,
        item=search.order,
        source=search.source,
        squares=method.geometric,
        share=0.5 / size if isinstance(search.source, Stored) else np.full(n, 0.5),
        weight=np.ones(n),
        following=np.arange(n),
        variance=np.zeros(n),
    )
    # Ward's height between repeated items is more than their distance.
    exact = search.exact and (method.rule != WARD or (members.share * size == 0.5).all())
    chain = reciprocal.new_chain(lists, exact)
    features = search.source.features if isinstance(search.source, Points) else 16
    steps = SLICE // (256 * (features + 16)) + 1
    reciprocal.exhaust(members, lists, chain, margin, steps, job)
    if 10 * chain.state[reciprocal.DONE] < n and search.sharpen():
        if watches_ties(margin):
            raise Tied  # at these sizes the dense engine is faster than exact walks
        return _merge_from_lists(search, method, sizes, margin, most, job)
    before = n
    while isinstance(search.source, Points):
        live = reciprocal.survivors(chain.parent)
        if len(live) <= most or 10 * len(live) > 9 * before:
            break
        before, fresh = (
            len(live),
            cluster_lists(members, number_sets(chain.parent), live, lists.k, job),
        )
        reciprocal.relist(lists, chain, live, fresh)
        reciprocal.exhaust(members, lists, chain, margin, steps * len(live) // n + 1, job)
    return members, chain


def _require_room(n: int, survivors: int) -> None:
    """Refuse n rows whose survivors' matrix cannot fit.

    Survivors are no fixed share of the rows, so the number that would fit assumes that all survive,
    and that their matrix is still held while three quarters of them get the next one.
    """
    size = 4 * survivors**2 + 8 * pool_size(survivors)
    purpose = f"Clustering {n:,} rows, with a matrix of about {survivors:,} clusters,"
    require_memory(size, purpose, math.isqrt(size // 8), ADVICE)


def _refuse_early(source: Source, method: Method, job: Job) -> None:
    """If memory may run out, judge from a sample, before the long first pass."""
    n, k = source.n, _list_length(source.n)
    require_memory(20 * k * n, f"Clustering {n:,} rows")
    if isinstance(source, Points) and n > 10 * _SAMPLE and 7 * n * n > available():
        sample = source.take(np.random.default_rng(0).choice(n, _SAMPLE, replace=False))
        local = job.inner()
        chain = _merge_from_lists(
            Search(sample, k, local),
            method,
            np.ones(_SAMPLE),
            IGNORE_TIES,
            _MOST_STORED * _SAMPLE // n,
            local,
        )[1]
        estimate = n * len(reciprocal.survivors(chain.parent)) // _SAMPLE
        _require_room(n, max(estimate, min(_MOST_STORED, n // 3)))


def survivor_merges(
    source: Source, method: Method, sizes: Floats, margin: Margin, job: Job
) -> Floats:
    _refuse_early(source, method, job)
    n, item = source.n, np.arange(source.n)
    found: list[Floats] = []
    while not found or source.n >= _DENSE_BELOW:
        search = Search(source, _list_length(source.n), job)
        members, chain = _merge_from_lists(search, method, sizes, margin, _MOST_STORED, job)
        live = reciprocal.survivors(chain.parent)
        if isinstance(source, Stored) and 4 * len(live) > 3 * source.n:
            break  # another matrix would cost more than it saves
        item = item[search.order]
        found.append(name_items(chain.merges[: chain.state[reciprocal.DONE]], item))
        item, sizes, method = item[live], members.size[live], Method(method.rule)
        if len(live) == 1:
            break
        _require_room(n, len(live))
        source = cluster_matrix(members, number_sets(chain.parent), live, job)
        del search, members
    if len(item) > 1:
        found.append(name_items(dense_merges(source, method, job, sizes, margin), item))
    return np.concatenate(found)
