"""Clustering in O(nd) memory, for rules that need only each cluster's centre, size and variance.

Each round searches the neighbours of all live clusters, then merges for as long as those serve.
"""

import math

import numpy as np

from ..._distance.scale import close_pair
from ..._distance.source import Points
from ..._neighbors.centres import as_centres
from ..._neighbors.kdtree import KdTree, note_merge, plant
from ..._neighbors.lists import Lists
from ..._neighbors.search import arrange, embed, sweep_all, too_loose, walk_all
from ..._neighbors.walk import new_trail, search_some
from ..._runtime.arrays import Floats, Ints
from ..._runtime.cluster import Shared
from ..._runtime.jit import kernel
from ..._runtime.job import SLICE, Job
from ..._runtime.memory import require_memory
from ..margin import Margin, Tied, watches_ties
from ..merges import name_items
from ..rules import AVERAGE, WARD, Method
from . import closest, reciprocal
from .clusters import Geometric, join

# Long lists pay where searches are dear and one large cluster takes in its neighbours one by one.
_TREE_K, _SWEEP_K, _LONG_K = 8, 16, 32
# A round costs as much as single searches for this share of the clusters. After a round that merged
# few, such searches take over for a while, so that no input turns cubic.
_TREE_SHARE, _SWEEP_SHARE = 0.07, 0.015


def _in_space(points: Points, method: Method, sizes: Floats) -> tuple[Geometric, float]:
    """The clusters to start from, and the error in the squared gaps between them."""
    n, d = points.n, points.features
    require_memory(n * (24 * d + 400), f"Clustering {n:,} rows of {d:,} columns")
    position, error = embed(points)
    centres = as_centres(np.require(position, requirements="W"))
    if method.rule == WARD:
        centres.share[:] /= sizes
    return Geometric(method.rule, sizes, np.arange(n), centres), error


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
    second = math.sqrt((lists.value[1 :: lists.k] / (2 * clusters.size)).min())
    # The lists may hold only loose lower bounds, so the rows themselves must confirm it.
    return second < tight and close_pair(position, tight, position) is not None


def _compensate(clusters: Geometric) -> Geometric:
    return clusters._replace(centres=clusters.centres.compensated())


@kernel
def _replay_merges(clusters: Geometric, merges: Floats) -> None:
    for step in range(len(merges)):
        join(clusters, int(merges[step, 0]), int(merges[step, 1]), merges[step, 2])


def _replay(clusters: Geometric, merges: Floats, live: Ints) -> Geometric:
    """A round's outcome, as a worker reproduces it from the round before."""
    clusters = clusters.take(np.arange(len(clusters.size)))  # Dask's inputs must not change
    _replay_merges(clusters, np.array(merges))
    return clusters.take(live)


def geometric_merges(
    points: Points, method: Method, sizes: Floats, margin: Margin, job: Job
) -> tuple[Floats, Margin]:
    """The merges, and a margin that also covers the rounding of the centres."""
    clusters, error = _in_space(points, method, sizes)
    position = clusters.centres.position
    radius = math.sqrt(np.einsum("ij,ij->i", position, position).max())
    del position
    shared = Shared(clusters)
    rounds: list[Floats] = []
    k = _SWEEP_K if clusters.rule <= WARD else _LONG_K
    while len(clusters.size) > 1:
        order, centres, tree, exact = arrange(clusters.centres, _TREE_K, job)
        if tree is not None:
            clusters = Geometric(clusters.rule, clusters.size[order], clusters.item[order], centres)
            shared.follow(clusters, Geometric.take, order)
        if exact and tree is not None:
            lists = walk_all(tree, centres, _TREE_K, job)
        else:
            lists = sweep_all(shared, k if tree is None else _TREE_K, job)
            if exact := too_loose(lists, centres):
                if watches_ties(margin):
                    raise Tied  # at these sizes the dense engine is faster than exact walks
                lists = walk_all(tree or plant(centres), centres, lists.k, job)
        # Under cosine distance the rows themselves are rounded, so residuals would add nothing.
        if not rounds and not error and _needs_residuals(clusters, lists, radius):
            require_memory(3 * centres.position.nbytes, f"Clustering {points.n:,} rows")
            clusters = _compensate(clusters)
            shared.follow(clusters, _compensate)
            tree = tree and plant(clusters.centres)
        elif not rounds and watches_ties(margin):
            rounding = 2.0**-46 * (radius * radius if method.rule == AVERAGE else radius)
            margin = margin._replace(absolute=rounding + 2 * error)
        if clusters.rule <= WARD:
            merges, live = _merge_reciprocal(clusters, exact, lists, margin, job)
        else:
            merges, live = _merge_closest(clusters, tree, exact, lists, margin, job)
        rounds.append(name_items(merges, clusters.item))
        k = _LONG_K if len(live) > 4 * len(merges) else k
        clusters = clusters.take(live)
        shared.follow(clusters, _replay, merges, live)
        del lists, tree
    return np.concatenate(rounds), margin


@kernel
def _note_merges(tree: KdTree, clusters: Geometric, merges: Floats) -> None:
    for step in range(len(merges)):
        note_merge(tree, clusters.centres, int(merges[step, 0]), int(merges[step, 1]))
    for step in range(len(merges)):  # a kept cluster may have gone in a later step
        tree.spread[int(merges[step, 1])] = math.inf


def _merge_reciprocal(
    clusters: Geometric, exact: bool, lists: Lists, margin: Margin, job: Job
) -> tuple[Floats, Ints]:
    n, d = clusters.centres.position.shape
    if clusters.rule != AVERAGE:
        np.sqrt(lists.value, out=lists.value)
        np.sqrt(lists.limit, out=lists.limit)
    chain, steps = reciprocal.new_chain(lists, exact), SLICE // (lists.k * (d + 16))
    reciprocal.exhaust(clusters, lists, chain, margin, steps, job)
    searches = math.ceil(n * (_TREE_SHARE if exact else _SWEEP_SHARE))
    if chain.state[reciprocal.DONE] < 3 * searches:
        _merge_by_searches(clusters, lists, chain, margin, steps, searches, job)
    return chain.merges[: chain.state[reciprocal.DONE]], reciprocal.survivors(chain.parent)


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
    tree, trail, anywhere = plant(clusters.centres), new_trail(), np.array([math.inf])
    noted, least = 0, searches
    reciprocal.unstick(chain)
    while searches > 0 or chain.state[reciprocal.DONE] < least:
        job.check()
        tip = reciprocal.follow_lists(clusters, lists, chain, margin, True, steps)
        if tip == reciprocal.TIED:
            raise Tied
        if tip == reciprocal.FINISHED:
            return
        if tip == reciprocal.PAUSED:
            continue
        done, entries = chain.state[reciprocal.DONE], slice(tip * lists.k, (tip + 1) * lists.k)
        _note_merges(tree, clusters, chain.merges[noted:done])
        search_some(tree, clusters.centres.position, np.array([tip]), anywhere, lists, trail)
        noted, searches = done, searches - 1
        if clusters.rule != AVERAGE:
            np.sqrt(lists.value[entries], out=lists.value[entries])
            lists.limit[tip] = math.sqrt(lists.limit[tip])
        chain.known[entries] = chain.version[lists.neighbor[entries]] * (
            lists.value[entries] < math.inf
        )


def _merge_closest(
    clusters: Geometric, tree: KdTree | None, exact: bool, lists: Lists, margin: Margin, job: Job
) -> tuple[Floats, Ints]:
    n, d = clusters.centres.position.shape
    queue, stop = (
        closest.new_queue(lists, exact, n // 16 if tree is None else 0),
        n - 1 if n < 256 else n // 2,
    )
    if not queue.most_young:
        lists = lists._replace(wanted=3)  # the nearest, and enough to see a tie
    index, budget = plant(clusters.centres) if tree is None else tree, SLICE // (d + 8)
    if not job.resume(
        "merging",
        stop,
        lambda: closest.merge_closest(clusters, index, lists, queue, margin, stop, budget),
    ):
        raise Tied
    return queue.merges[:stop], closest.remaining(queue)
