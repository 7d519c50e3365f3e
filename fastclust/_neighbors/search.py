"""Choosing how to search, for clusters in space and for the items of any source."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._distance import formulas
from .._distance.source import Points, Source
from .._runtime.arrays import Floats, Ints, read_only
from .._runtime.cluster import Shared
from .._runtime.jit import kernel, wide
from .._runtime.job import Job
from .._runtime.simd import LANES
from .centres import Centres, as_centres, score
from .kdtree import KdTree, kd_order, plant, set_labels
from .lists import Lists, combine, new_lists
from .scan import scan_part
from .sweep import sweep_part
from .walk import search_tree

_ALWAYS_PRUNES, _SELDOM_PRUNES = 5, 24  # features
_WORTH_SENDING = 2e9  # multiplications; less is done here sooner than it can be sent elsewhere
_SAMPLE, _TRIAL = 24, 2048  # queries, and centres of a trial tree


def embeds(source: Source) -> bool:
    """Whether the metric is Euclidean distance in some space, or its square."""
    kinds = formulas.Euclidean, formulas.SquaredEuclidean, formulas.Cosine
    return isinstance(source, kinds) and source.weights is None


class Arranged(NamedTuple):
    """Centres in kd order, if that is worth making. It also helps a sweep and single walks."""

    order: Ints
    centres: Centres
    tree: KdTree | None
    prunes: bool  # whether walking the tree for every centre beats a sweep


def _ordered_tree(centres: Centres, job: Job) -> tuple[Ints, Centres, KdTree]:
    order = kd_order(centres.position, job)
    centres = centres.take(order)
    return order, centres, plant(centres)


def _mean_visits(centres: Centres, tree: KdTree) -> float:
    items = np.linspace(0, centres.n - 1, _SAMPLE).astype(np.int64)
    lists = new_lists(centres.n, LANES, cleared=False)
    return search_tree(tree, centres, items, lists.limit[items], lists, Job(1)) / _SAMPLE


def _lies_flat(centres: Centres, job: Job) -> bool:
    """Whether many columns hide few dimensions, judged without the memory of a whole tree."""
    if centres.n < 8 * _TRIAL:
        return False
    some = centres.take(np.linspace(0, centres.n - 1, _TRIAL).astype(np.int64))
    return _mean_visits(*_ordered_tree(some, job)[1:]) < _TRIAL / 128


def arrange(centres: Centres, k: int, job: Job) -> Arranged:
    n, d = centres.position.shape
    if d > _SELDOM_PRUNES and not _lies_flat(centres, job):
        return Arranged(np.arange(n), centres, None, False)
    order, centres, tree = _ordered_tree(centres, job)
    if d <= _ALWAYS_PRUNES:
        return Arranged(order, centres, tree, True)
    # Nanoseconds for each centre. A sweep makes more offers, as it meets pairs in a worse order.
    walking = _mean_visits(centres, tree) * (14 + 1.2 * d) * (k / LANES) ** 0.35
    return Arranged(order, centres, tree, walking < n * (0.07 + 0.007 * d) + 110 * k)


def walk_all(tree: KdTree, centres: Centres, k: int, job: Job) -> Lists:
    """Every centre's list of exact scores."""
    lists = new_lists(centres.n, k, cleared=False)
    search_tree(tree, centres, np.arange(centres.n), lists.limit[: centres.n], lists, job)
    return lists


def _sweep_held(holder: Any, part: tuple[int, int], job: Job, k: int, labels: Ints | None) -> Lists:
    return sweep_part(holder.centres, part, job, k, labels)


def sweep_all(holder: Shared[Any], k: int, job: Job, labels: Ints | None = None) -> Lists:
    """Every centre's list of lower bounds, among the centres that have another label.

    What is shared is anything with an attribute `centres`.
    """
    n, d = holder.value.centres.position.shape
    search = partial(_sweep_held, k=k, labels=labels)
    lists = job.divide(search, holder, combine, n * n * (d + 16) > _WORTH_SENDING)
    if labels is not None:
        order = labels.argsort(kind="stable")
        lists.neighbor[:] = order[lists.neighbor]
        for field in lists.value.reshape(n, k), lists.neighbor.reshape(n, k), lists.limit[:n]:
            field[order] = field.copy()
    return lists


def too_loose(lists: Lists, centres: Centres) -> bool:
    """Whether a sweep's bounds prove few nearest neighbours, as in tight clusters far apart."""
    items = np.linspace(0, centres.n - 1, _SAMPLE).astype(np.int64)
    return 2 * _count_proven(lists, centres, items) < _SAMPLE


@kernel
def _count_proven(lists: Lists, centres: Centres, items: Ints) -> int:
    count = 0
    for item in items:
        count += score(centres, item, wide(lists.neighbor[item * lists.k])) <= lists.limit[item]
    return count


def embed(points: Points) -> tuple[Floats, float]:
    """Points whose squared gaps order pairs as the metric does, and the error in those squares."""
    if not isinstance(points, formulas.Cosine):
        return points.rows, 0.0
    unit = points.rows[:, :-1] * (math.sqrt(0.5) / points.rows[:, -1:])
    return unit, (points.features + 16) * 2.0**-52


class Search:
    """Neighbours among the items of a source, which this renumbers for locality.

    `source` holds the items in their new order, and `order` their old numbers.
    """

    def __init__(self, source: Source, k: int, job: Job) -> None:
        self.source, self.k, self.job = source, k, job
        self.order = np.arange(source.n)
        self.tree: KdTree | None = None
        self._centres: Shared[Centres] | None = None
        self._error = 0.0
        if isinstance(source, Points) and embeds(source):
            position, self._error = embed(source)
            centres = as_centres(np.require(position, requirements="W"))
            self.order, centres, tree, prunes = arrange(centres, k, job)
            if tree is not None:
                self.tree = tree if prunes else None
                # Unless they were normalised, the tree holds the points as a source needs them.
                same = source._replace(rows=read_only(centres.position), panels=tree.low)
                self.source = source.take(self.order) if self._error else same
            self._centres = Shared(centres)
        self.shared_source = Shared(self.source)

    @property
    def exact(self) -> bool:
        """Whether lists hold distances, and not just lower bounds."""
        return self._centres is None or (self.tree is not None and not self._error)

    def all(self, labels: Ints | None = None) -> Lists:
        """Every item's nearest items, among those with another label if there are labels."""
        if self._centres is None:
            search = partial(scan_part, k=self.k, labels=labels)
            return self.job.divide(search, self.shared_source, combine, worth_sending(self.source))
        if self.tree is None:
            lists = sweep_all(self._centres, self.k, self.job, labels)
        else:
            self.relabel(labels)
            lists = walk_all(self.tree, self._centres.value, self.k, self.job)
        self._to_distances(lists.value)
        self._to_distances(lists.limit)
        return lists

    def sharpen(self) -> bool:
        """Change to a slower search with tighter bounds. False if it was exact already."""
        if self._centres is None or self.exact:
            return False
        if self._error:
            self._centres = self.tree = None
        else:
            self.tree = plant(self._centres.value)
        return True

    def relabel(self, labels: Ints | None) -> None:
        if labels is not None and self.tree is not None:
            set_labels(self.tree, labels)

    def again(self, lists: Lists, items: Ints, within: Floats, wanted: int) -> None:
        """Walk the tree again for some items, looking a little farther than `within`."""
        assert self.tree is not None and self._centres is not None
        rooted = isinstance(self.source, formulas.Euclidean)
        limits = (within**2 if rooted else within) * (1 + 1e-9) + (2 * self._error + 1e-300)
        search_tree(
            self.tree, self._centres.value, items, limits, lists._replace(wanted=wanted), self.job
        )
        for field in lists.value.reshape(-1, self.k), lists.limit:
            field[items] = self._to_distances(field.take(items, axis=0))

    def _to_distances(self, scores: Floats) -> Floats:
        if isinstance(self.source, formulas.Euclidean):
            np.sqrt(scores, out=scores)
        elif self._error:
            np.maximum(scores - self._error, 0.0, out=scores)
        return scores


def worth_sending(source: Source) -> bool:
    """Stored distances never are: sending them takes longer than reading them."""
    return isinstance(source, Points) and source.n**2 * (source.features + 16) * 8 > _WORTH_SENDING
