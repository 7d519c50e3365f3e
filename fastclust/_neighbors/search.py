"""The one neighbour search. It decides how to look, where, and when bounds are too loose."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._distance.scale import just_above
from .._distance.source import Geometry, Source
from .._runtime.arrays import Floats, Ints
from .._runtime.cluster import Shared
from .._runtime.errors import Fallback
from .._runtime.jit import kernel, wide
from .._runtime.job import Job
from .._runtime.simd import LANES
from .cells import evenly
from .centres import Centres, Unit, as_centres, centre_height, to_score
from .kdtree import KdTree, build_kdtree, kd_order, set_labels
from .leaves import list_by_leaves
from .lists import Lists, combine, finish_all, new_lists
from .scan import scan_part
from .screen import build_screen
from .sweep import Listing, sweep
from .walk import search_tree

# Features; between these, some trial walks decide. On Gaussian rows, always walking costs nothing
# at 5, takes 1.5 times as long at 8, and 6 times at 24.
_ALWAYS_PRUNES, _SELDOM_PRUNES = 5, 24
# Features. One walk for each leaf takes 0.4 of the time at 2, 0.6 at 3, 0.8 at 4 and 1.2 at 7.
_BY_LEAVES = 4
_SAMPLE, _TRIAL = 24, 2048  # queries, and centres of a trial tree
# Items. From here, stopping at a usual height saves a fifth on embeddings and on Gaussian rows.
_GUESS_FROM = 4000


class Search:
    """Each item's nearest others, with their heights or lower bounds on those.

    Items in space are searched by walking a kd-tree where that prunes, and otherwise by sweeping
    all pairs in 8 bits. Others are searched by scanning all the distances of their source.

    `items` is anything with `centres` and `take`. Unless `any_rounding`, a source's distances count
    to their last bit, and the search raises `Fallback` if it cannot tell them apart quickly.
    """

    def __init__(self, items: Any, job: Job, any_rounding: bool = True) -> None:
        self._items, self._job, self._any_rounding = Shared(items), job, any_rounding
        self._source: Shared[Any] = Shared(None)
        self.tree: KdTree | None = None
        self.walks = False

    @classmethod
    def of_source(cls, source: Source, k: int, job: Job, any_rounding: bool) -> tuple[Search, Ints]:
        """A search whose `source` has the items renumbered for locality, and their old numbers."""
        if source.geometry is None:
            search, order = cls(None, job), np.arange(source.n)
        else:
            position, error = source.embedding()
            unit = Unit(source.geometry is Geometry.GAPS, error)
            search = cls(
                as_centres(np.require(position, requirements="W"), unit), job, any_rounding
            )
            order = search.arrange(k)
        search._source = Shared(source if search.tree is None else source.renumber(order)[0])
        return search, order

    @property
    def items(self) -> Any:
        return self._items.value

    @property
    def source(self) -> Source:
        return self._source.value

    @property
    def exact(self) -> bool:
        """Whether lists hold heights, and not just lower bounds."""
        if self.items is None or self.source is None:
            return True
        return (self.walks or self._any_rounding) and not self.items.centres.unit.error

    def update(self, change: Callable[..., Any], *arguments: Any, outcome: Any = None) -> None:
        """Replace the items by change(items, *arguments), which the caller may have at hand.

        A cluster's workers repeat the change on their own copies, so the items travel only once.
        """
        items = change(self.items, *arguments) if outcome is None else outcome
        self._items.follow(items, change, *arguments)
        self.tree, self.walks = None, False

    def arrange(self, k: int) -> Ints:
        """Put the items in kd order if that is worth making, and return their old numbers."""
        n, d = self.items.centres.position.shape
        if d > _SELDOM_PRUNES and not _lies_flat(self.items.centres, self._job):
            return np.arange(n)
        order = kd_order(self.items.centres.position, self._job)
        self.update(type(self.items).take, order)
        self.tree = build_kdtree(self.items.centres)
        centres = self.items.centres
        must = centres.contents is not None
        self.walks = must or d <= _ALWAYS_PRUNES or _walking_wins(centres, self.tree, k)
        return order

    def all(self, k: int, labels: Ints | None = None, within: Any = math.inf) -> Lists:
        """Every item's k nearest, among those with another label if there are labels.

        Lists may stop just above the height `within`. Each item can have its own, and 0 asks for
        no list.
        """
        if self.items is None:
            scan = partial(scan_part, k=k, labels=labels, within=within)
            return self._source.reduce(self._job, scan, combine, self.source.pass_cost)
        centres = self.items.centres
        extras = labels, centres.residual, centres.contents
        plain = k == LANES and all(extra is None for extra in extras)
        if (
            self.tree
            and plain
            and isinstance(within, float)
            and centres.position.shape[1] <= _BY_LEAVES
        ):
            lists = list_by_leaves(self.tree, centres.n, within, self._job)
        elif self.walks:
            lists = new_lists(centres.n, k, cleared=False)
            self.query(lists, np.arange(centres.n), np.full(centres.n, within), labels)
        else:
            lists = self._sweep(k, labels, within)
        if self.exact or _mostly_proven(lists, centres, labels, within):
            return lists
        if not self._any_rounding:
            raise Fallback("rounding hides which neighbours are nearest")
        self._items, self.tree, self.walks = Shared(None), None, False  # only the source will do
        return self.all(k, labels, within)

    def usual_height(self, rank: int) -> float:
        """About how far the middling item's neighbour of this rank is, or else infinity.

        A sweep that stops there is spared many pairs that it would list only until it met better.
        """
        if self.items is None or self.walks or (n := self.items.centres.n) < _GUESS_FROM:
            return math.inf
        sample = self.items.centres.take(evenly(n, n // rank))
        lists = list_part(sample, (0, 1), self._job.inner(), LANES, None, math.inf)
        finish_all(lists, sample.unit)
        return just_above(float(np.median(lists.value[::LANES])))

    def query(self, lists: Lists, items: Ints, within: Floats, labels: Ints | None = None) -> None:
        """Walk the tree to list these items afresh, as far as the heights `within`."""
        assert self.tree is not None
        if labels is not None:
            set_labels(self.tree, labels)
        search_tree(self.tree, self.items.centres, items, within, lists, self._job)

    def _sweep(self, k: int, labels: Ints | None, within: Any) -> Lists:
        n, d = self.items.centres.position.shape
        part = partial(list_part, k=k, labels=labels, within=within)
        lists = self._items.reduce(self._job, part, combine, n * n * (d + 16))
        if not self.exact:  # the source sums the same squares in another order
            for field in lists.value, lists.limit:
                field *= 1 - (d + 64) * 2.0**-51
        finish_all(lists, self.items.centres.unit)
        return lists


def lists_last_bit(source: Source) -> bool:
    """Whether a search of this source is sure to list its distances with their own rounding."""
    return source.geometry is Geometry.GAPS and source.features <= _ALWAYS_PRUNES


def list_part(
    items: Any, part: tuple[int, int], job: Job, k: int, labels: Ints | None, within: Any
) -> Lists:
    """Lists of exact scores, from this part of all pairs."""
    centres = items.centres
    lists = new_lists(centres.n, k)
    idle, limit = np.asarray(within) <= 0, lists.limit[: centres.n]
    with np.errstate(over="ignore"):
        limit[:] = np.where(idle, -1.0, to_score(centres.unit, within))
    sweep(Listing(centres, lists), build_screen(centres, job, labels, idle), limit, part, job)
    return lists


def _mean_visits(centres: Centres, tree: KdTree) -> float:
    items, lists = evenly(centres.n, _SAMPLE), new_lists(centres.n, LANES, cleared=False)
    return search_tree(tree, centres, items, lists.limit[items], lists, Job(1)) / len(items)


def _lies_flat(centres: Centres, job: Job) -> bool:
    """Whether many columns hide few dimensions, judged without the memory of a whole tree."""
    if centres.n < 8 * _TRIAL:
        return False
    some = centres.take(evenly(centres.n, _TRIAL))
    some = some.take(kd_order(some.position, job))
    return _mean_visits(some, build_kdtree(some)) < _TRIAL / 128


def _walking_wins(centres: Centres, tree: KdTree, k: int) -> bool:
    n, d = centres.position.shape
    # Nanoseconds for each centre. A sweep makes more offers, as it meets pairs in a worse order.
    walking = _mean_visits(centres, tree) * (14 + 1.2 * d) * (k / LANES) ** 0.35
    return walking < n * (0.07 + 0.007 * d) + 2000 + 60 * k


def _mostly_proven(lists: Lists, centres: Centres, labels: Ints | None, within: Any) -> bool:
    """Whether lower bounds settle the nearest neighbour of most items, or of most labels.

    They do not where more tie than a list holds. A label is settled if its item of least limit is.
    """
    within = np.broadcast_to(within, centres.n)
    items = np.flatnonzero(within > 0)
    if labels is not None:
        order = items[np.lexsort((lists.limit[items], labels[items]))]
        items = order[np.diff(labels[order], prepend=-1) != 0]
    sample = items[evenly(len(items), _SAMPLE)]
    short = sample[lists.limit[sample] < within[sample]]  # the others hold all that was asked for
    return 2 * (len(short) - _count_proven(lists, centres, short)) < len(sample)


@kernel
def _count_proven(lists: Lists, centres: Centres, items: Ints) -> int:
    count = 0
    for item in items:
        nearest = centre_height(centres, item, wide(lists.neighbor[item * lists.k]))
        count += nearest * (1 + 1e-12) + 2 * centres.unit.error <= lists.limit[item]
    return count
