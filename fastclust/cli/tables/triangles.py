"""Matrices that are not rectangles of cells: triangles, wrapped rows, and a count on top."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._runtime.arrays import Floats, Ints
from .grid import Grid, flags
from .numbers import MARKERS, is_number, to_floats

_TOP = 4  # a title, a count and a header can stand above the first row


class _Shape(NamedTuple):
    top: int  # the line of the first row
    named: bool
    starts: Ints  # for each row, the position of its first cell among all cells
    first: Ints  # and the first and last column that it fills
    last: Ints
    doubt: int  # 0 with a diagonal that shows itself, 1 with none, 2 with an unlikely one


def _lines(grid: Grid, start: int, stop: int) -> list[list[str]]:
    rows = zip(grid.rows[start:stop].tolist(), grid.cells(start, stop))
    lines = [[cell for cell in grid.ragged.get(row, cells) if cell] for row, cells in rows]
    if grid.sep != " ":
        return lines
    # Where spaces separate, a name can be several words. Without a count, they may be a header.
    counted = _count(lines[:_TOP])
    for line in lines:
        words = next((j for j, c in enumerate(line) if is_number(c)), len(line) * bool(counted))
        if words > 1:
            line[:words] = [" ".join(line[:words])]
    return lines


def _count(lines: list[list[str]]) -> int:
    """The first whole number that has a line to itself, or 0."""
    alone = (line[0] for line in lines if len(line) == 1 and len(line[0]) < 8)
    return next((int(cell) for cell in alone if cell.isdecimal()), 0)


def refuse_miscount(grid: Grid) -> None:
    """Stop at a file that begins with a count, but did not unfold into a matrix of that size."""
    n = _count(_lines(grid, 0, 1))
    if n and (len(grid.ragged) > 1 or len(grid.rows) <= n):
        raise ValueError(
            f"Row {grid.rows[0]} counts {n:,} items, but the rows below are not a square or a "
            "triangle of that size. Look for a lost row or value."
        )


def _is_worth_a_look(grid: Grid) -> bool:
    """A quick test, so that an ordinary table is never taken apart cell by cell."""
    height, width = len(grid.rows), len(grid.columns)
    if height < 3 or 4 * len(grid.ragged) > height:
        return height >= 3
    if n := _count(_lines(grid, 0, _TOP)):
        return width > 1 and n < height <= n * (n + 2) // 2 + _TOP
    steps = np.diff([len(line) for line in _lines(grid, height - 3, height)]).tolist()
    return height <= width + _TOP and steps in ([1, 1], [-1, -1])


def _outlines(n: int) -> Iterator[tuple[Ints, Ints]]:
    """The first and last column of each row: of a square, and of each kind of triangle."""
    own, left, right = np.arange(n), np.zeros(n, np.int64), np.full(n, n - 1)
    yield from ((left, right), (left, own), (own, right), (left, own - 1), (own + 1, right))


def _shapes(lines: list[list[str]], top: int, values: Floats, words: Any) -> Iterator[_Shape]:
    """The matrices whose rows would each begin a line, and together use up every cell."""
    breaks = np.cumsum([0, *map(len, lines)])[top:]
    total, count = breaks[-1] - breaks[0], _count(lines[:top])
    sizes = [count] if count else {math.isqrt(k * total) + j for k in (1, 2) for j in (-1, 0, 1)}
    for n, named in itertools.product([n for n in sizes if 1 < n <= total], (True, False)):
        for first, last in _outlines(n):
            lengths = last - first + 1 + named
            starts = breaks[0] + np.cumsum(lengths) - lengths
            if lengths.sum() != total or not np.isin(starts, breaks).all():
                continue
            worded = words[starts].sum() if named else 0
            if named and not worded:
                names = values[starts]
                if (names != np.floor(names)).any() or len(np.unique(names)) < n:
                    continue
            wrapped, square = len(breaks) - 1 > n, np.ptp(lengths) == 0
            # Without a count, only names can show where a wrapped row ends.
            if not count and (not worded if wrapped else square or n < 3):
                continue
            if words[breaks[0] :].sum() > worded and not (count and worded):
                continue
            doubt = 1
            if first[0] == 0 and last[-1] == n - 1:
                diagonal = values[starts + named + np.arange(n) - first]
                rest = np.delete(values, starts if named else [])[breaks[0] :]
                is_top = diagonal[0] == np.fmax.reduce(rest) > np.fmin.reduce(rest)
                doubt = 0 if np.ptp(diagonal) == 0 and (diagonal[0] == 0 or is_top) else 2
            yield _Shape(top, named, starts, first, last, doubt)


def unfold(grid: Grid, notes: list[str]) -> Grid | None:
    """The grid as a square with empty cells, if its lines have the outline of a matrix."""
    if not _is_worth_a_look(grid):
        return None
    lines = _lines(grid, 0, len(grid.rows))
    cells = pa.array(itertools.chain.from_iterable(lines), pa.string())
    values = to_floats(pc.replace_substring(cells, ",", "."), None)
    words = np.isnan(values) & ~flags(pc.is_in(cells, pa.array(MARKERS)))
    shapes: list[_Shape] = []
    for top, line in enumerate(lines[:_TOP]):
        shapes += _shapes(lines, top, values, words)
        # A header over rows of full length is an ordinary one, and may order the columns.
        if not _count([line]) and (any(map(is_number, line[1:])) or not grid.ragged):
            break
    if not shapes:
        return None
    shape = min(shapes, key=lambda s: (s.doubt, s.top, not s.named))
    n, begins = len(shape.starts), np.cumsum([0, *map(len, lines[:-1])])
    rivals = [s for s in shapes if (s.doubt, s.top) == (1, shape.top) and not s.named]
    if shape.doubt == 1 and shape.named and rivals:
        counts_up = (np.diff(values[shape.starts]) == 1).all()
        if not counts_up and (values == np.floor(values)).all():
            raise ValueError(
                "The first number in each row of this triangle could be a name or a value. Put "
                "the number of items on a line above it."
            )
    if shape.top:
        notes.append(f"The matrix begins in row {grid.rows[shape.top]}.")
    columns = [cells.take(shape.starts)] if shape.named else []
    for j in range(n):
        outside = (j < shape.first) | (j > shape.last)
        at = pa.array(shape.starts + shape.named + j - shape.first, mask=outside)
        columns.append(cells.take(at).fill_null(""))
    above = lines[shape.top - 1] if shape.top and not shape.named else []
    rows = grid.rows[begins.searchsorted(shape.starts, "right") - 1]
    return Grid(columns, rows, above if len(above) == n else [""] * len(columns), grid.sep)
