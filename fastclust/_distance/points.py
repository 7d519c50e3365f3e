"""Distances that are computed from rows, by a metric's formula."""

import threading
from typing import Any, NamedTuple

import numpy as np

from .._runtime.arrays import Floats, Ints, read_only
from .._runtime.job import spans
from .._runtime.rows import first_copies, take_rows
from .computed import Computed
from .source import Source
from .tile import pack
from .views import PointsView, fill


class Gaps(NamedTuple):
    counts: Floats  # by feature: what it counts for, when a sum is scaled up for those left out
    harmless: bool  # whether every two rows are known to have enough in common
    flags: int = 0  # how many columns at the end of the rows say, by 1 or 0, what is there


class Points(Computed):
    """`formula` is what `metrics.record.formula` made. The rest are fields of `PointsView`."""

    def __init__(
        self,
        formula: Any,
        rows: Floats,
        weights: Any = None,
        constant: float = 0.0,
        exponent: int = 0,
        gaps: Gaps | None = None,
    ) -> None:
        self.formula, self.rows = formula, read_only(np.ascontiguousarray(rows))
        self.features = rows.shape[1] - formula.extra_column - (gaps.flags if gaps else 0)
        self.weights, self.constant, self.exponent, self.gaps = weights, constant, exponent, gaps
        self.n, self.incomplete = len(rows), gaps is not None
        self.geometry = formula.geometry if weights is None and gaps is None else None
        self._view: PointsView | None = None
        self._packing = threading.Lock()

    def _view_with(self, panels: Floats) -> PointsView:
        fields = self.features, self.weights, self.constant, self.gaps and self.gaps.counts
        return self.formula(self.rows, panels, *fields)

    @property
    def view(self) -> PointsView:
        # The panels are as large as the rows, and engines that use only the embedding need none.
        with self._packing:
            if self._view is None:
                self._view = self._view_with(pack(self.rows))
        return self._view

    @property
    def pair_view(self) -> PointsView:
        return self._view_with(np.empty((0, 0, 0)))

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker makes the panels sooner than it could receive them."""
        fields = self.weights, self.constant, self.exponent, self.gaps
        return Points, (self.formula, self.rows, *fields)

    def _with(self, formula: Any, rows: Floats) -> Points:
        return Points(formula, rows, self.weights, self.constant, self.exponent, self.gaps)

    def without(self, holes: Any, gaps: Gaps) -> Points:
        """The same points, with gaps where the mask `holes` says."""
        rows, gaps = np.hstack((self.rows, ~holes)), gaps._replace(flags=self.features)
        rows[:, : self.features][holes] = np.nan
        return Points(self.formula, rows, self.weights, self.constant, self.exponent, gaps)

    def renumber(self, order: Ints) -> tuple[Points, Ints]:
        return self._with(self.formula, take_rows(self.rows, order)), np.arange(len(order))

    def fill(self, top: int, left: int, right: int, out: Floats, start: Ints, upper: bool) -> None:
        fill(self.view, top, left, right, out, start, upper)

    def embedding(self, items: Ints | None = None) -> tuple[Floats, float]:
        if not self.formula.embed:
            return self.rows if items is None else take_rows(self.rows, items), 0.0
        if items is None:
            return self.formula.embed(self.rows)
        position = np.empty((len(items), self.features))
        for a, b in spans(len(items), (1 << 16) // self.features):  # so as to need no second copy
            position[a:b], error = self.formula.embed(self.rows[items[a:b]])
        return position, error

    def in_space(self) -> Floats | None:
        return self.formula.in_space(self.rows) if self.formula.in_space else None

    def first_copies(self) -> Ints:
        return first_copies(self.rows) if self.formula.zero_on_copies else super().first_copies()

    def fused(self) -> Source:
        return self._with(self.formula.fused, self.rows) if self.formula.fused else self

    def may_fail(self) -> bool:
        if self.gaps is not None:
            return not self.gaps.harmless
        return bool(self.formula.may_fail and self.formula.may_fail(self))
