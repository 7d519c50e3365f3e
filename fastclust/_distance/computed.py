"""What all sources share that compute their distances as they are needed."""

from abc import abstractmethod
from typing import Self

import numpy as np

from .._runtime.arrays import Floats, Ints, read_only
from .._runtime.job import SLICE, Job, Span, spans
from .._runtime.memory import require_memory
from .source import Rectangle, Source, condensed_starts
from .stored import Stored


class Computed(Source):
    incomplete = False  # whether rows have gaps, which each pair leaves out
    advice = ""  # what else to say if two rows have too little in common

    @abstractmethod
    def fill(self, top: int, left: int, right: int, out: Floats, start: Ints, upper: bool) -> None:
        """Set out[start[r] + j] to d(top + r, j) for left <= j < right, or only for j > top + r."""

    @abstractmethod
    def renumber(self, order: Ints) -> tuple[Self, Ints]: ...

    def may_fail(self) -> bool:
        """Whether some pair's distance could be undefined, infinite or negative."""
        return False

    def _compute(self, rows: Span, columns: Span, upper: bool) -> tuple[Floats, Ints]:
        left, right = columns
        width = right - left
        size = (rows[1] - rows[0]) * width
        data = np.empty(size)
        start = np.arange(-left, size - left, width)
        self.fill(rows[0], left, right, data, start, upper)
        if not upper and left <= rows[0] and right >= rows[1]:
            data[rows[0] - left :: width + 1] = 0.0  # a formula may not give the diagonal as 0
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

    def rectangle(self, order: Ints) -> Rectangle:
        source = self.renumber(order)[0]

        def compute(rows: Span, end: int, first: int = 0) -> Floats:
            return source._compute(rows, (first, end), upper=False)[0].reshape(-1, end - first)

        return compute

    def condense(self, job: Job, out: Floats | None = None) -> Floats:
        """All distances, in condensed form and still scaled."""
        n = self.n
        pairs = n * (n - 1) // 2
        if out is None:
            if n > 1000:
                require_memory(8 * pairs, f"Storing the distances of {n:,} rows", n)
            out = np.empty(pairs)
        start = condensed_starts(n)
        if pairs * (self.features + 8) < SLICE // 8 and not job.progress:
            self.fill(0, 0, n, out, start, True)
            return out
        # Whole strips of rows keep each thread on its own pages of the output.
        width = max(64, SLICE // self.features // 8)
        tasks = [
            (top, left, right, start[top:bottom])
            for top, bottom in spans(n, 64)
            for left, right in spans(n, width, top)
        ]
        job.map("distances", lambda task: self.fill(*task[:3], out, task[3], True), tasks)
        return out

    def stored(self, job: Job) -> Source:
        return Stored(read_only(self.condense(job)), condensed_starts(self.n), self.exponent)
