"""What kernels see of a source, and the three ways in which they read it."""

from typing import Any, NamedTuple

import numpy as np

from .._runtime.arrays import Floats, Ints
from .._runtime.jit import generic, kernel
from .._runtime.simd import LANES, Vec, lane, load, prefetch, store
from .tile import Tile, split


class StoredView(NamedTuple):
    """d(i, j) is data[start[i] + j] for i < j, or for all pairs if `symmetric`."""

    data: Floats
    start: Ints
    symmetric: bool


class PointsView(NamedTuple):
    """Each formula is a subclass, so that kernels are compiled for it: see `metrics.record`."""

    rows: Floats  # the features, and for some metrics one more column that they prepared
    panels: Floats
    features: int
    weights: Floats | None
    constant: float  # Minkowski's p, or the total weight of the features
    gaps: Floats | None = None  # `Gaps.counts`; without it, the code for gaps is not compiled


View = Any  # one of the two above, or a view of a `RowWise` source; `generic` picks the code for it


@generic
def measure(points: PointsView, tile: Tile) -> Vec:
    """The distance of each pair in the tile."""


@generic
def distance(source: View, i: int, j: int) -> Any:
    """The distance between two different items."""


@distance.register
def _stored_distance(source: StoredView, i: int, j: int) -> float:
    return np.float64(source.data[source.start[min(i, j)] + max(i, j)])


@distance.register
def _computed_distance(source: PointsView, i: int, j: int) -> float:
    return lane(measure(source, (i, source.rows, j)), 0)


@kernel
def measure_pairs(source: View, first: Ints, second: Ints, out: Floats) -> None:
    for at in range(len(out)):
        out[at] = distance(source, first[at], second[at])


@generic
def read_row(source: View, item: int, column: int, items: Ints, first: int, out: Floats) -> Any:
    """Set out[c] to the distance from `item`, which is in `column`, to items[c], from c = first.

    `items` ascends, except that entries of no interest hold the last item, which is cheap to read.
    Computed sources keep their panels in column order instead: see `move_column`.
    """


@read_row.register
def _read_stored_row(
    source: StoredView, item: int, column: int, items: Ints, first: int, out: Floats
) -> None:
    data, start = source.data, source.start
    if not source.symmetric:
        ahead = max(first, column - 32) if len(data) > 1 << 21 else first
        for c in range(np.uint64(first), np.uint64(column)):
            if c < np.uint64(ahead):  # in a large matrix each of these is a cache miss
                prefetch(data, start[np.uint64(items[c + np.uint64(32)])] + item)
            out[c] = data[np.uint64(start[np.uint64(items[c])] + item)]
        first = column + 1
    base = start[item]
    for run in range(first, len(items), 8 * LANES):
        end = min(run + 8 * LANES, len(items))
        if items[end - 1] - items[run] == 8 * LANES - 1 == end - 1 - run:
            for c in range(0, 8 * LANES, LANES):
                store(out, run + c, load(data, base + items[run] + c))
            continue
        for c in range(np.uint64(run), np.uint64(end)):
            out[c] = data[np.uint64(base + items[c])]


@read_row.register
def _compute_row(
    source: PointsView, item: int, column: int, items: Ints, first: int, out: Floats
) -> None:
    for panel in range(first // LANES, (len(items) + LANES - 1) // LANES):
        store(out, panel * LANES, measure(source, (item, source.panels, panel)))


@generic
def move_column(source: View, old: int, new: int) -> Any:
    """Tell `read_row` that an item has moved to a lower column. Most sources need not know."""


@move_column.register
def _move_point(source: PointsView, old: int, new: int) -> None:
    panels = source.panels
    for k in range(panels.shape[1]):
        panels[new // LANES, k, new % LANES] = panels[old // LANES, k, old % LANES]


@kernel
def fill(
    points: PointsView, top: int, left: int, right: int, out: Floats, start: Ints, upper: bool
) -> None:
    """Set out[start[r] + j] to d(top + r, j) for left <= j < right; if `upper`, for j > top + r."""
    last = top + len(start) - 1
    chunk = LANES * max(2048 // points.features, 1)  # columns whose panels stay in cache
    for first in range(left - left % LANES, right, chunk):
        end = min(first + chunk, right)
        for i in range(top, last + 1, 4):
            rows = (i, min(i + 1, last), min(i + 2, last), min(i + 3, last))
            for j in range(max(first, (i - i % LANES) * upper), end, LANES):
                parts = split(measure(points, (rows, points.panels, j // LANES)))
                if j >= (rows[3] + 1) * upper and j >= left and j + LANES <= right:
                    store(out, start[rows[0] - top] + j, parts[0])
                    store(out, start[rows[1] - top] + j, parts[1])
                    store(out, start[rows[2] - top] + j, parts[2])
                    store(out, start[rows[3] - top] + j, parts[3])
                    continue
                for r in range(min(4, last + 1 - i)):
                    at, values = start[i + r - top], parts[r]
                    for column in range(max(j, left, (i + r + 1) * upper), min(j + LANES, right)):
                        out[np.uint64(at + column)] = lane(values, column - j)
