"""Clustering in O(nd) memory, for rules that need only each cluster's centre, size and variance.

Each round searches the neighbours of all live clusters, then merges for as long as those serve.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._distance.source import Geometry, Source
from ..._neighbors.centres import Unit, as_centres
from ..._neighbors.kdtree import build_kdtree
from ..._neighbors.lists import Lists
from ..._neighbors.lookup import follow, look_up, new_lookup
from ..._neighbors.search import Search
from ..._runtime.arrays import Floats, Ints
from ..._runtime.errors import Fallback
from ..._runtime.jit import kernel
from ..._runtime.job import SLICE, Job
from ..._runtime.memory import require_memory
from ..margin import TIED, Margin, watches_ties
from ..merges import name_items
from ..rules import WARD, Method
from ..stop import Stop
from . import closest, reciprocal
from .clusters import Geometric, join

# The lengths of lists. Ward is a third slower with 16 in a tree, and up to a quarter in a sweep.
# Median linkage of 128 columns is a third slower with 16 than with 32.
SHORT_LIST, LONG_LIST = 8, 32
# After a round that merged less than this share of the clusters, single searches take over for a
# share of them, so that no input turns cubic. With a tree, a share of 0.2 doubles the time on
# patches of a photograph. Without one, 0.015 doubles it on rows of log-normal lengths.
_POOR_ROUND, _TREE_SHARE, _SWEEP_SHARE = 0.2, 0.07, 0.3
# A sweep lists a cluster in a seventh of a single search's time, so it first gets longer lists, and
# must do worse than this. That halves Ward's time where light rows fill the lists of heavy ones.
_POOR_SWEEP = 0.05


def in_space(
    source: Source, items: Ints, method: Method, sizes: Floats, job: Job
) -> tuple[Search, float]:
    """A search of these items as clusters, and the error in the squared gaps between them."""
    n, d = len(items), source.features
    require_memory(n * (24 * d + 400), f"Clustering {n:,} rows of {d:,} columns")
    position, error = source.embedding(items)
    centres = as_centres(position, Unit(source.geometry is Geometry.GAPS))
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
    return second < tight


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
        had_tree, walked = search.tree is not None, search.walks
        search.update(Geometric.compensated)
        search.tree = build_kdtree(search.items.centres) if had_tree else None
        search.walks = walked
        return margin
    rounding = 2.0**-46 * (radius if centres.unit.squared else radius * radius)
    widened = margin._replace(absolute=margin.absolute + rounding + 2 * error)
    return widened if watches_ties(margin) else margin


def geometric_merges(
    source: Source, items: Ints, method: Method, sizes: Floats, margin: Margin, job: Job, stop: Stop
) -> tuple[Floats, Margin]:
    """The merges, by place in `items`, and a margin that covers the rounding of the centres too."""
    search, error = in_space(source, items, method, sizes, job)
    return merge_centres(search, method, error, margin, job, stop)


def merge_centres(
    search: Search,
    method: Method,
    error: float,
    margin: Margin,
    job: Job,
    stop: Stop,
    enough: Callable[[int], bool] = lambda clusters: False,
) -> tuple[Floats, Margin]:
    """Merge until one cluster is left, or so few that the caller has had `enough`."""
    rounds: list[Floats] = []
    sizes = search.items.size
    has_hubs = method.definition == WARD and np.median(sizes) >= 2 * sizes.min()
    while (n := len(search.items.size)) > 1 and not (rounds and enough(n)):
        search.arrange(SHORT_LIST)
        k = SHORT_LIST if search.tree or (method.reducible and not has_hubs) else LONG_LIST
        ceiling = within = math.inf
        if method.reducible:
            ceiling = stop.ceiling(rounds)
            within = min(ceiling, search.usual_height(2 * k))
        lists = search.all(k, within=within)
        if not rounds:
            margin = cover_rounding(search, lists, error, margin)
        if method.reducible:
            merges, live = _merge_reciprocal(search, lists, margin, ceiling, enough, job)
        else:
            merges, live = _merge_closest(search, lists, margin, job)
        rounds.append(name_items(merges, search.items.item))
        has_hubs = len(live) > n * (1 - _POOR_ROUND)
        if not method.reducible and stop.count(found := np.concatenate(rounds)) < len(found):
            break
        search.update(_replay, merges, live, outcome=search.items.take(live))
        del lists
    return np.concatenate(rounds), margin


@kernel
def _search_one(
    lookup: Any,
    clusters: Geometric,
    lists: Lists,
    chain: reciprocal.Chain,
    noted: int,
    tip: int,
    exact: bool,
) -> None:
    """Bring the lookup up to date with the merges from `noted` on, and list the tip afresh."""
    for step in range(noted, chain.state[reciprocal.DONE]):
        follow(lookup, clusters.centres, int(chain.merges[step, 0]), int(chain.merges[step, 1]))
    look_up(lookup, clusters.centres, tip, lists, exact)
    reciprocal.forget_heights(lists, chain, tip)


def _merge_reciprocal(
    search: Search,
    lists: Lists,
    margin: Margin,
    ceiling: float,
    enough: Callable[[int], bool],
    job: Job,
) -> tuple[Floats, Ints]:
    clusters = search.items
    n, d = clusters.centres.position.shape
    chain, steps = reciprocal.new_chain(lists, True), SLICE // (lists.k * (d + 16))
    if clusters.centres.contents:  # then steps get dearer as clusters get fewer
        steps = min(steps, n // 16 + 16)

    def halts() -> bool:
        return enough(n - int(chain.state[reciprocal.DONE]))

    reciprocal.exhaust(clusters, lists, chain, margin, steps, job, halts)
    live = reciprocal.survivors(chain, lists, ceiling)
    if len(live) > max(n * (1 - (_POOR_ROUND if search.tree else _POOR_SWEEP)), 1) and not halts():
        lookup = new_lookup(clusters.centres, search.tree, job)
        goal = math.ceil(n * (_TREE_SHARE if search.tree else _SWEEP_SHARE))
        _merge_by_searches(lookup, clusters, lists, chain, margin, steps, goal, halts, job)
        live = reciprocal.survivors(chain, lists, ceiling)
    return chain.merges[: chain.state[reciprocal.DONE]], live


def _merge_by_searches(
    lookup: Any,
    clusters: Geometric,
    lists: Lists,
    chain: reciprocal.Chain,
    margin: Margin,
    steps: int,
    goal: int,
    halts: Callable[[], bool],
    job: Job,
) -> None:
    """Search whenever the chain is stuck, until there have been `goal` searches and merges."""
    noted, searches, last = 0, 0, -1
    reciprocal.unstick(chain)
    while min(searches, noted) < goal and not halts():
        job.check()
        tip = reciprocal.follow_lists(clusters, lists, chain, margin, True, steps)
        if tip == reciprocal.FOUND_TIE:
            raise Fallback(TIED)
        if tip == reciprocal.FINISHED:
            return
        if tip != reciprocal.PAUSED:
            _search_one(lookup, clusters, lists, chain, noted, tip, tip == last)
            noted, searches, last = chain.state[reciprocal.DONE], searches + 1, tip


def _merge_closest(search: Search, lists: Lists, margin: Margin, job: Job) -> tuple[Floats, Ints]:
    clusters = search.items
    (n, d), lookup = clusters.centres.position.shape, new_lookup(clusters.centres, search.tree, job)
    queue = closest.new_queue(lists, most_young=0 if search.tree else n // 16)
    if not queue.most_young:
        lists = lists._replace(wanted=3)  # the nearest, and enough to see a tie
    stop, budget = n - 1 if n < 256 else n // 2, SLICE // (d + 8)
    arguments = clusters, lookup, lists, queue, margin, stop, budget
    if not job.resume("merging", stop, closest.merge_closest, *arguments):
        raise Fallback(TIED)
    return queue.merges[:stop], closest.remaining(queue)
