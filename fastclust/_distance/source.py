"""The one interface to distances, whether they are stored or computed as they are needed."""

import enum
import functools
import math
from abc import ABC, abstractmethod
from typing import Protocol

import numpy as np

from .._runtime.arrays import Floats, Ints
from .._runtime.job import SLICE, Job, Span, spans
from .._runtime.memory import require_memory
from .views import View, measure_pairs


class Geometry(enum.Enum):
    """How distances relate to the gaps between points in some Euclidean space."""

    GAPS = enum.auto()
    SQUARED_GAPS = enum.auto()


def items_with(pairs: int) -> int:
    """How many items have this many pairs, or 0 if no number has."""
    n = math.isqrt(2 * pairs) + 1
    return n if n * (n - 1) == 2 * pairs else 0


@functools.lru_cache(4)
def condensed_starts(n: int) -> Ints:
    """Kept, as it costs a twentieth of a small job. Nothing may write to it."""
    start = np.arange(n - 1, -1, -1)
    start[0] = -1
    return np.add.accumulate(start, out=start)


class Rectangle(Protocol):
    def __call__(self, rows: Span, end: int, first: int = 0, /) -> Floats:
        """The distances of these rows to the columns first..end, with 0 for an item's own."""


class Source(ABC):
    """The distances between n items, divided by 2 ** exponent to keep them within range."""

    n: int
    exponent: int
    features = 0  # how many values go into computing one distance; 0 if they are stored
    geometry: Geometry | None = None
    discrete = False  # whether the distances take so few values that some are sure to tie
    dear_pairs = False  # whether one distance costs tens of times more alone than in a block
    absent: float | None = None  # the distance of all pairs but a few, if there is one

    @property
    def computed(self) -> bool:
        """Whether distances cost arithmetic and not memory, so that items are cheap to move."""
        return self.features > 0

    @property
    def pass_cost(self) -> int:
        """The multiplications in a pass over all pairs, counted as in float32; 0 if stored."""
        return self.computed * 8 * self.n**2 * (self.features + 16)

    @property
    @abstractmethod
    def view(self) -> View:
        """What to pass to a kernel."""

    @property
    def pair_view(self) -> View:
        """For a kernel that reads one distance at a time. It may need less memory."""
        return self.view

    @abstractmethod
    def renumber(self, order: Ints) -> tuple[Source, Ints]:
        """A source in which these items are quick to read in turn, and their numbers in it.

        A computed source gives a copy that has only these items, numbered from 0.
        """

    @abstractmethod
    def block(self, items: Ints, columns: Span) -> tuple[Floats, Ints]:
        """(data, start) such that d(items[r], j) is data[start[r] + j], for j above items[r].

        The items must be a run of those that `renumber` gave, or consecutive.
        """

    @abstractmethod
    def blocks(self, rows: Span, columns: Span) -> list[tuple[Span, Span]]:
        """Parts of a rectangle that each take only a moment."""

    @abstractmethod
    def whole_rows(self, rows: Span) -> Floats:
        """These rows of the square matrix."""

    @abstractmethod
    def rectangle(self, order: Ints) -> Rectangle:
        """A function that gives parts of the matrix of the items in this order."""

    @abstractmethod
    def stored(self, job: Job) -> Source:
        """The same distances, in memory."""

    def embedding(self, items: Ints | None = None) -> tuple[Floats, float]:
        """Given a geometry: the points in its space, and the error in their squared gaps.

        The points of some `items` come in a new array, which the caller may change.
        """
        raise NotImplementedError

    def in_space(self) -> Floats | None:
        """Points, if there are any, whose gaps are in the distances' order and are no longer."""
        return None

    def first_copies(self) -> Ints:
        """For each item, the first that is known to be the same item again."""
        return np.arange(self.n)

    def pairs(self, first: Ints, second: Ints) -> Floats:
        """The distance of each item of `first` to that of `second`."""
        out, view = np.empty(len(first)), self.pair_view
        for a, b in spans(len(out), SLICE // (self.features + 16)):
            measure_pairs(view, first[a:b], second[a:b], out[a:b])
        return out

    def fused(self) -> Source:
        """The same distances, faster where their last bit need not be SciPy's."""
        return self

    def strips(self) -> list[Span]:
        """Runs of whole rows that each fit in cache, as far as four rows do."""
        work = self.n * max(self.features // 64, 1)
        return spans(self.n, min(max((1 << 19) // work // 4 * 4, 4), 256))

    def square(self, job: Job, order: Ints | None = None, width: int = 0) -> Floats:
        """The square matrix of the items in the given order, with rows padded to `width`."""
        n = self.n
        require_memory(8 * n * max(n, width), f"A square matrix of {n:,} rows", n)
        matrix = np.zeros((n, max(n, width)))
        columns = slice(None) if order is None else order
        position = np.arange(n) if order is None else order.argsort()

        def copy(rows: Span) -> None:
            matrix[position[rows[0] : rows[1]], :n] = self.whole_rows(rows)[:, columns]

        job.map("distances", copy, self.strips())
        return matrix
