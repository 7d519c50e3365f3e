"""Distances that are computed from rows, by a metric's formula."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from .._runtime.arrays import Floats, Ints, read_only
from .._runtime.job import SLICE, Job, Span, spans
from .._runtime.memory import require_memory
from .._runtime.rows import first_copies, take_rows
from .source import Source, condensed_starts
from .stored import Stored
from .tile import pack
from .views import PointsView, fill


class Points(Source):
    """`formula` is what `metrics.record.formula` made. The rest are fields of `PointsView`."""

    def __init__(
        self,
        formula: Any,
        rows: Floats,
        weights: Any = None,
        constant: float = 0.0,
        exponent: int = 0,
    ) -> None:
        self.formula, self.rows = formula, read_only(rows)
        self.features = rows.shape[1] - formula.extra_column
        self.weights, self.constant, self.exponent = weights, constant, exponent
        self.n, self.geometry = len(rows), formula.geometry if weights is None else None
        self._view: PointsView | None = None
        self._packing = threading.Lock()

    @property
    def view(self) -> PointsView:
        # The panels are as large as the rows, and engines that use only the embedding need none.
        with self._packing:
            if self._view is None:
                fields = self.features, self.weights, self.constant
                self._view = self.formula(self.rows, pack(self.rows), *fields)
        return self._view

    @property
    def pair_view(self) -> PointsView:
        fields = self.features, self.weights, self.constant
        return self.formula(self.rows, np.empty((0, 0, 0)), *fields)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker makes the panels sooner than it could receive them."""
        return Points, (self.formula, self.rows, self.weights, self.constant, self.exponent)

    def _with(self, formula: Any, rows: Floats) -> Points:
        return Points(formula, rows, self.weights, self.constant, self.exponent)

    def renumber(self, order: Ints) -> tuple[Points, Ints]:
        return self._with(self.formula, take_rows(self.rows, order)), np.arange(len(order))

    def _compute(self, rows: Span, columns: Span, upper: bool) -> tuple[Floats, Ints]:
        left, right = columns
        width = right - left
        size = (rows[1] - rows[0]) * width
        data = np.empty(size)
        start = np.arange(-left, size - left, width)
        fill(self.view, rows[0], left, right, data, start, upper)
        if not upper and right >= rows[1]:  # a formula may not give the diagonal as 0
            data[rows[0] :: width + 1] = 0.0
        return data, start

    def block(self, items: Ints, columns: Span) -> tuple[Floats, Ints]:
        top = int(items[0])
        data, start = self._compute((top, top + len(items)), columns, upper=True)
        return read_only(data), start

    def blocks(self, rows: Span, columns: Span) -> list[tuple[Span, Span]]:
        width = min(max(2 * SLICE // (96 * self.features) // 8 * 8, 16), 2048)
        across = spans(columns[1], width, columns[0])
        strips = spans(rows[1], 96, rows[0])
        return [(strip, part) for strip in strips for part in across if part[1] > strip[0]]

    def whole_rows(self, rows: Span) -> Floats:
        return self._compute(rows, (0, self.n), upper=False)[0].reshape(-1, self.n)

    def rectangle(self, order: Ints) -> Callable[[Span, int], Floats]:
        points = self.renumber(order)[0]
        return lambda rows, end: points._compute(rows, (0, end), upper=False)[0].reshape(-1, end)

    def condense(self, job: Job, out: Floats | None = None) -> Floats:
        """All distances, in condensed form and still scaled."""
        n, view = self.n, self.view
        pairs = n * (n - 1) // 2
        if out is None:
            if n > 1000:
                require_memory(8 * pairs, f"Storing the distances of {n:,} rows", n)
            out = np.empty(pairs)
        start = condensed_starts(n)
        if pairs * (self.features + 8) < SLICE // 8 and not job.progress:
            fill(view, 0, 0, n, out, start, True)
            return out
        # Whole strips of rows keep each thread on its own pages of the output.
        width = max(64, SLICE // self.features // 8)
        tasks = [
            (top, left, right, start[top:bottom])
            for top, bottom in spans(n, 64)
            for left, right in spans(n, width, top)
        ]
        job.map("distances", lambda task: fill(view, *task[:3], out, task[3], True), tasks)
        return out

    def stored(self, job: Job) -> Source:
        return Stored(read_only(self.condense(job)), condensed_starts(self.n), self.exponent)

    def embedding(self, items: Ints | None = None) -> tuple[Floats, float]:
        if not self.formula.embed:
            return self.rows if items is None else take_rows(self.rows, items), 0.0
        if items is None:
            return self.formula.embed(self.rows)
        position = np.empty((len(items), self.features))
        for a, b in spans(len(items), (1 << 16) // self.features):  # so as to need no second copy
            position[a:b], error = self.formula.embed(self.rows[items[a:b]])
        return position, error

    def first_copies(self) -> Ints:
        return first_copies(self.rows) if self.formula.zero_on_copies else super().first_copies()

    def fused(self) -> Source:
        return self._with(self.formula.fused, self.rows) if self.formula.fused else self

    def may_fail(self) -> bool:
        """Whether some pair's distance could be undefined, infinite or negative."""
        return bool(self.formula.may_fail and self.formula.may_fail(self))
