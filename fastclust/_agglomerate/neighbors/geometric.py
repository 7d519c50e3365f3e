"""Clustering in O(nd) memory, for rules that need only each cluster's centre, size and variance.

Each round searches the neighbours of all live clusters, then merges for as long as those serve.
"""

import math

import numpy as np

from ..._distance.scale import close_pair
from ..._distance.source import Geometry, Source
from ..._neighbors.centres import Unit, as_centres
from ..._neighbors.kdtree import KdTree, build_kdtree, note_merge
from ..._neighbors.lists import Lists
from ..._neighbors.search import Search
from ..._neighbors.walk import new_trail, search_some
from ..._runtime.arrays import Floats, Ints
from ..._runtime.errors import Fallback
from ..._runtime.jit import kernel
from ..._runtime.job import SLICE, Job
from ..._runtime.memory import require_memory
from ..margin import TIED, Margin, watches_ties
from ..merges import name_items
from ..rules import WARD, Method
from ..stop import NEVER, Stop
from . import closest, reciprocal
from .clusters import Geometric, join

# Long lists pay where searches are dear and one large cluster takes in its neighbours one by one.
# Against these, Ward is a third slower with 16 in a tree and a sixth slower with 32 in a sweep, and
# median linkage of 128 columns is a third slower with 16.
_TREE_K, _SWEEP_K, _LONG_K = 8, 16, 32
# A round costs as much as single searches for this share of the clusters. After a round that merged
# few, such searches take over for a while, so that no input turns cubic. On patches of a
# photograph, 0.2 doubles the time with a tree and 0.004 with a sweep; the other way there is little
# to gain (nothing at 0.02, and 13% at 0.06).
_TREE_SHARE, _SWEEP_SHARE = 0.07, 0.015


def in_space(source: Source, method: Method, sizes: Floats, job: Job) -> tuple[Search, float]:
    """A search of the clusters to start from, and the error in the squared gaps between them."""
    n, d = source.n, source.features
    require_memory(n * (24 * d + 400), f"Clustering {n:,} rows of {d:,} columns")
    position, error = source.embedding()
    unit = Unit(source.geometry is Geometry.GAPS)
    centres = as_centres(np.require(position, requirements="W"), unit)
    if method.definition == WARD:
        centres.inverse_mass[:] /= sizes
    clusters = Geometric(method.rule, sizes, np.arange(n), centres)
    return Search(clusters, job), error


def _needs_residuals(clusters: Geometric, lists: Lists, radius: float) -> bool:
    """Whether rounding the centres, by 2 ** -53 of the radius, could reach a height's ninth digit.

    Two original rows merge exactly. Any other merge involves three rows, so it is about as high as
    some row's distance to its second neighbour, or higher.
    """
    position, tight = clusters.centres.position, 2.0**-19 * radius
    # Far from the origin, the rounding would also show beside the greatest height.
    width = np.abs(position[:: max(len(position) // 64, 1)] - position[0]).max()
    if radius > 2.0**6 * math.sqrt(position.shape[1]) * width:
        return True
    heights = lists.value[1 :: lists.k]
    squares = heights**2 if clusters.centres.unit.squared else heights
    second = math.sqrt((squares / (2 * clusters.size)).min())
    # The lists may hold only loose lower bounds, so the rows themselves must confirm it.
    return second < tight and close_pair(position, tight, position) is not None


@kernel
def _replay_merges(clusters: Geometric, merges: Floats) -> None:
    for step in range(len(merges)):
        join(clusters, int(merges[step, 0]), int(merges[step, 1]), merges[step, 2])


def _replay(clusters: Geometric, merges: Floats, live: Ints) -> Geometric:
    """A round's outcome, as a worker reproduces it from the round before."""
    clusters = clusters.take(np.arange(len(clusters.size)))  # Dask's inputs must not change
    _replay_merges(clusters, np.array(merges))
    return clusters.take(live)


def cover_rounding(search: Search, lists: Lists, error: float, margin: Margin) -> Margin:
    """Give the centres residuals if they need them, or else widen the margin by their rounding."""
    centres = search.items.centres
    radius = math.sqrt(np.einsum("ij,ij->i", centres.position, centres.position).max())
    # Under cosine distance the rows themselves are rounded, so residuals would add nothing.
    if not error and _needs_residuals(search.items, lists, radius):
        require_memory(3 * centres.position.nbytes, f"Clustering {centres.n:,} rows")
        search.update(Geometric.compensated)
        return margin
    rounding = 2.0**-46 * (radius if centres.unit.squared else radius * radius)
    return margin._replace(absolute=rounding + 2 * error) if watches_ties(margin) else margin


def geometric_merges(
    source: Source, method: Method, sizes: Floats, margin: Margin, job: Job, stop: Stop = NEVER
) -> tuple[Floats, Margin]:
    """The merges, and a margin that also covers the rounding of the centres."""
    search, error = in_space(source, method, sizes, job)
    k = _SWEEP_K if method.reducible else _LONG_K
    rounds: list[Floats] = []
    while len(search.items.size) > 1:
        search.arrange(_TREE_K)
        has_tree = search.tree is not None
        ceiling = stop.ceiling(rounds) if method.reducible else math.inf
        lists = search.all(_TREE_K if has_tree else k, within=ceiling)
        if not rounds:
            margin = cover_rounding(search, lists, error, margin)
        if method.reducible:
            merges, live = _merge_reciprocal(search, lists, margin, ceiling, job)
        else:
            merges, live = _merge_closest(search, has_tree, lists, margin, job)
        rounds.append(name_items(merges, search.items.item))
        if not method.reducible and stop.count(found := np.concatenate(rounds)) < len(found):
            break
        k = _LONG_K if len(live) > 4 * len(merges) else k
        search.update(_replay, merges, live, outcome=search.items.take(live))
        del lists
    return np.concatenate(rounds), margin


@kernel
def _note_merges(tree: KdTree, clusters: Geometric, merges: Floats) -> None:
    for step in range(len(merges)):
        note_merge(tree, clusters.centres, int(merges[step, 0]), int(merges[step, 1]))
    for step in range(len(merges)):  # a kept cluster may have gone in a later step
        tree.variance[int(merges[step, 1])] = math.inf


def _merge_reciprocal(
    search: Search, lists: Lists, margin: Margin, ceiling: float, job: Job
) -> tuple[Floats, Ints]:
    clusters = search.items
    n, d = clusters.centres.position.shape
    chain, steps = reciprocal.new_chain(lists, True), SLICE // (lists.k * (d + 16))
    reciprocal.exhaust(clusters, lists, chain, margin, steps, job)
    live = reciprocal.survivors(chain, lists, ceiling)
    searches = math.ceil(n * (_TREE_SHARE if search.walks else _SWEEP_SHARE))
    if len(live) > max(n - 3 * searches, 1):
        _merge_by_searches(clusters, lists, chain, margin, steps, searches, job)
        live = reciprocal.survivors(chain, lists, ceiling)
    return chain.merges[: chain.state[reciprocal.DONE]], live


def _merge_by_searches(
    clusters: Geometric,
    lists: Lists,
    chain: reciprocal.Chain,
    margin: Margin,
    steps: int,
    searches: int,
    job: Job,
) -> None:
    """Search whenever the chain is stuck, until that has cost a round's time and borne fruit."""
    tree, trail, anywhere = build_kdtree(clusters.centres), new_trail(), np.array([math.inf])
    noted, least = 0, searches
    reciprocal.unstick(chain)
    while searches > 0 or chain.state[reciprocal.DONE] < least:
        job.check()
        tip = reciprocal.follow_lists(clusters, lists, chain, margin, True, steps)
        if tip == reciprocal.FOUND_TIE:
            raise Fallback(TIED)
        if tip == reciprocal.FINISHED:
            return
        if tip == reciprocal.PAUSED:
            continue
        done, entries = chain.state[reciprocal.DONE], slice(tip * lists.k, (tip + 1) * lists.k)
        _note_merges(tree, clusters, chain.merges[noted:done])
        search_some(tree, clusters.centres.position, np.array([tip]), anywhere, lists, trail)
        noted, searches = done, searches - 1
        chain.known[entries] = chain.version[lists.neighbor[entries]] * (
            lists.value[entries] < math.inf
        )


def _merge_closest(
    search: Search, in_kd_order: bool, lists: Lists, margin: Margin, job: Job
) -> tuple[Floats, Ints]:
    clusters = search.items
    (n, d), tree = clusters.centres.position.shape, search.tree or build_kdtree(clusters.centres)
    queue = closest.new_queue(lists, most_young=0 if in_kd_order else n // 16)
    if not queue.most_young:
        lists = lists._replace(wanted=3)  # the nearest, and enough to see a tie
    stop, budget = n - 1 if n < 256 else n // 2, SLICE // (d + 8)
    arguments = clusters, tree, lists, queue, margin, stop, budget
    if not job.resume("merging", stop, closest.merge_closest, *arguments):
        raise Fallback(TIED)
    return queue.merges[:stop], closest.remaining(queue)
