"""Distances in memory."""

import numpy as np

from .._runtime.arrays import Floats, Ints
from .._runtime.jit import kernel
from .._runtime.job import Job, Span, spans
from .source import Rectangle, Source
from .views import StoredView


@kernel
def _gather(source: StoredView, top: int, out: Floats) -> None:
    for j in range(top + len(out)):
        for r in range(max(j + 1 - top, 0), len(out)):
            out[r, j] = source.data[source.start[j] + top + r]
    for r in range(len(out)):
        row, base = out[r], source.start[top + r]
        row[top + r] = 0.0
        for j in range(top + r + 1, len(row)):
            row[np.uint64(j)] = source.data[np.uint64(base + j)]


class Stored(Source):
    """The arguments are those of `StoredView`. The data must be read-only."""

    def __init__(self, data: Floats, start: Ints, exponent: int = 0, symmetric: bool = False):
        self._view = StoredView(data, start, symmetric)
        self.n, self.exponent = len(start), exponent

    @property
    def view(self) -> StoredView:
        return self._view

    def renumber(self, order: Ints) -> tuple[Source, Ints]:
        return self, order

    def block(self, items: Ints, columns: Span) -> tuple[Floats, Ints]:
        return self.view.data, self.view.start[items]

    def blocks(self, rows: Span, columns: Span) -> list[tuple[Span, Span]]:
        return [(strip, columns) for strip in spans(rows[1], 256, rows[0])]

    def whole_rows(self, rows: Span) -> Floats:
        out = np.empty((rows[1] - rows[0], self.n))
        _gather(self.view, rows[0], out)
        return out

    def rectangle(self, order: Ints) -> Rectangle:
        def gather(rows: Span, end: int, first: int = 0) -> Floats:
            i, j = order[rows[0] : rows[1], None], order[first:end]
            values = self.view.data[self.view.start[np.minimum(i, j)] + np.maximum(i, j)]
            return np.where(i == j, 0.0, values).astype(np.float64, copy=False)

        return gather

    def stored(self, job: Job) -> Source:
        return self
