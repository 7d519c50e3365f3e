"""Reducible rules under any metric: most merges from neighbour lists, the rest from a small matrix.

One pass over all pairs finds the lists. A second reduces all pairs to the distances between the
clusters that survive, and the dense engine finishes.
"""

import numpy as np

from ..._distance.source import Points, Source, Stored
from ..._neighbors.search import Search
from ..._runtime.arrays import Floats
from ..._runtime.jit import kernel
from ..._runtime.job import SLICE, Job
from ..._runtime.memory import available, require_memory
from ..._runtime.unionfind import number_sets
from ..dense.engine import ADVICE, dense_merges
from ..dense.table import pool_size
from ..margin import IGNORE_TIES, Margin
from ..rules import WARD, Method
from . import reciprocal
from .clusters import Members
from .reduction import cluster_matrix

_SAMPLE = 2000


def _list_length(n: int) -> int:
    """Longer lists leave fewer survivors, which matters more as their matrix grows."""
    return 24 if n < 15_000 else 32 if n < 40_000 else 64


def _merge_from_lists(
    search: Search, method: Method, sizes: Floats, margin: Margin, job: Job
) -> tuple[Members, reciprocal.Chain]:
    n, lists = search.source.n, search.all()
    if method.rooted:
        np.sqrt(lists.value, out=lists.value)
        np.sqrt(lists.limit, out=lists.limit)
    members = Members(
        rule=method.rule,
        size=sizes[search.order],
        item=search.order,
        source=search.source,
        squares=method.geometric,
        weight=np.ones(n),
        following=np.arange(n),
        variance=np.zeros(n),
    )
    # Ward's height between repeated items is more than their distance.
    exact = search.exact and (method.rule != WARD or sizes.max() == 1)
    chain = reciprocal.new_chain(lists, exact, np.zeros(n))
    features = search.source.features if isinstance(search.source, Points) else 16
    reciprocal.exhaust(members, lists, chain, margin, SLICE // (256 * (features + 16)) + 1, job)
    if 10 * chain.state[reciprocal.DONE] < n and search.sharpen():
        return _merge_from_lists(search, method, sizes, margin, job)
    return members, chain


def _require_room(source: Source, survivors: int) -> None:
    matrix = survivors**2 * (8 if isinstance(source, Stored) else 4)
    purpose = f"Clustering {source.n:,} rows, with a matrix of about {survivors:,} clusters,"
    require_memory(matrix + 8 * pool_size(survivors), purpose, source.n, ADVICE)


def _refuse_early(source: Source, method: Method, job: Job) -> None:
    """If memory may run out, judge from a sample, before the long first pass."""
    n, k = source.n, _list_length(source.n)
    require_memory(20 * k * n, f"Clustering {n:,} rows")
    if isinstance(source, Points) and n > 10 * _SAMPLE and 7 * n * n > available():
        sample = source.take(np.random.default_rng(0).choice(n, _SAMPLE, replace=False))
        local = job.inner()
        chain = _merge_from_lists(
            Search(sample, k, local), method, np.ones(_SAMPLE), IGNORE_TIES, local
        )[1]
        _require_room(source, n * len(reciprocal.survivors(chain.parent)) // _SAMPLE)


def survivor_merges(
    source: Source, method: Method, sizes: Floats, margin: Margin, job: Job
) -> Floats:
    _refuse_early(source, method, job)
    members, chain = _merge_from_lists(
        Search(source, _list_length(source.n), job), method, sizes, margin, job
    )
    merges, live = chain.merges[: chain.state[reciprocal.DONE]], reciprocal.survivors(chain.parent)
    if len(live) > 1:
        _require_room(source, len(live))
        matrix = cluster_matrix(members, number_sets(chain.parent), live, job)
        rest = dense_merges(matrix, Method(method.rule), job, members.size[live], margin)
        rest[:, :2] = live[rest[:, :2].astype(np.int64)]
        _raise_to_parts(rest, chain.floor)
        merges = np.concatenate((merges, rest))
    merges[:, :2] = members.item[merges[:, :2].astype(np.int64)]
    return merges


@kernel
def _raise_to_parts(merges: Floats, floor: Floats) -> None:
    """Rounding must not put a merge below its parts. The first slot keeps the union."""
    for step in range(len(merges)):
        a, b = int(merges[step, 0]), int(merges[step, 1])
        merges[step, 2] = floor[a] = max(merges[step, 2], floor[a], floor[b])
