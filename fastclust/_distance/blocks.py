"""Streaming over all pairs in blocks, without caring whether distances are stored or computed."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._runtime.arrays import Floats, Ints, read_only
from .._runtime.jit import kernel
from .._runtime.job import SLICE, Job, spans
from .._runtime.memory import require_memory
from .source import Points, Source, Stored, condensed_starts, fill

Span = tuple[int, int]


def block(source: Source, rows: Span, columns: Span) -> tuple[Floats, Ints]:
    """(data, start) such that d(rows[0] + r, j) is data[start[r] + j], for j above that row."""
    if isinstance(source, Stored):
        return source.data, source.start[rows[0] : rows[1]]
    data, start = _compute(source, rows, columns, upper=True)
    return read_only(data), start


def blocks_of(source: Source, rows: Span, columns: Span) -> list[tuple[Span, Span]]:
    """Parts of a rectangle that stay in cache, and take only a moment under any metric."""
    if isinstance(source, Stored):
        return [(rows, columns)]
    width = min(max(2 * SLICE // (96 * source.features) // 8 * 8, 16), 2048)
    across = spans(columns[1], width, columns[0])
    return [
        (strip, part)
        for strip in spans(rows[1], 96, rows[0])
        for part in across
        if part[1] > strip[0]
    ]


def _compute(source: Points, rows: Span, columns: Span, upper: bool) -> tuple[Floats, Ints]:
    left, right = columns
    width = right - left
    size = (rows[1] - rows[0]) * width
    data = np.empty(size)
    start = np.arange(-left, size - left, width)
    fill(source, rows[0], left, right, data, start, upper)
    if not upper and right >= rows[1]:  # a formula may not give the diagonal as 0
        data[rows[0] :: width + 1] = 0.0
    return data, start


@kernel
def _gather(source: Stored, top: int, out: Floats) -> None:
    for j in range(top + len(out)):
        for r in range(max(j + 1 - top, 0), len(out)):
            out[r, j] = source.data[source.start[j] + top + r]
    for r in range(len(out)):
        row, base = out[r], source.start[top + r]
        row[top + r] = 0.0
        for j in range(top + r + 1, len(row)):
            row[np.uint64(j)] = source.data[np.uint64(base + j)]


def whole_rows(source: Source, rows: Span) -> Floats:
    """These rows of the square matrix."""
    if isinstance(source, Points):
        return _compute(source, rows, (0, source.n), upper=False)[0].reshape(-1, source.n)
    out = np.empty((rows[1] - rows[0], source.n))
    _gather(source, rows[0], out)
    return out


def rectangle(source: Source, order: Ints) -> Callable[[Span, int], Floats]:
    """A function that gives some rows, up to a column, of the matrix of items in this order."""
    if isinstance(source, Points):
        points = source.take(order)
        return lambda rows, end: _compute(points, rows, (0, end), upper=False)[0].reshape(-1, end)

    def gather(rows: Span, end: int) -> Floats:
        i, j = order[rows[0] : rows[1], None], order[:end]
        return source.data[source.start[np.minimum(i, j)] + np.maximum(i, j)]

    return gather


def strips(source: Source) -> list[Span]:
    """Runs of whole rows that each fit in cache, as far as four rows do."""
    work = source.n * (max(source.features // 64, 1) if isinstance(source, Points) else 1)
    return spans(source.n, min(max((1 << 19) // work // 4 * 4, 4), 256))


def square(source: Source, job: Job, order: Ints | None = None, width: int = 0) -> Floats:
    """The square matrix of the items in the given order, with rows padded to `width`."""
    n = source.n
    require_memory(8 * n * max(n, width), f"A square matrix of {n:,} rows", n)
    matrix = np.zeros((n, max(n, width)))
    columns: Any = slice(None) if order is None else order
    position = np.arange(n) if order is None else order.argsort()

    def copy(rows: Span) -> None:
        matrix[position[rows[0] : rows[1]], :n] = whole_rows(source, rows)[:, columns]

    job.map("distances", copy, strips(source))
    return matrix


def condense(points: Points, job: Job, out: Floats | None = None) -> Floats:
    """All distances, in condensed form and still scaled."""
    n = points.n
    pairs = n * (n - 1) // 2
    if out is None:
        if n > 1000:
            require_memory(8 * pairs, f"Storing the distances of {n:,} rows", n)
        out = np.empty(pairs)
    start = condensed_starts(n)
    if pairs * (points.features + 8) < SLICE // 8 and not job.progress:
        fill(points, 0, 0, n, out, start, True)
        return out
    # Whole strips of rows keep each thread on its own pages of the output.
    width = max(64, SLICE // points.features // 8)
    tasks = [
        (top, left, right, start[top:bottom])
        for top, bottom in spans(n, 64)
        for left, right in spans(n, width, top)
    ]
    job.map("distances", lambda task: fill(points, *task[:3], out, task[3], True), tasks)
    return out
