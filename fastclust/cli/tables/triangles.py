"""Matrices that are not rectangles of cells: triangles, and rows that wrap under a count."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._runtime.arrays import Floats, Ints
from .grid import Grid
from .matrix import ROUNDING
from .numbers import is_number, is_whole, to_floats


class _Shape(NamedTuple):
    starts: Ints  # for each row, the position of its first cell among all cells
    first: Ints  # and the first and last column that it fills
    last: Ints
    named: bool

    def position(self, column: Ints | int) -> Ints:
        return self.starts + self.named + column - self.first

    @property
    def has_diagonal(self) -> bool:
        return bool(self.first[0] == 0 and self.last[-1] == len(self.starts) - 1)


def _filled(grid: Grid, start: int = 0) -> Iterator[list[str]]:
    return ([cell for cell in line if cell] for line in grid.lines(start))


def _join_name(line: list[str]) -> list[str]:
    words = len(list(itertools.takewhile(lambda cell: not is_number(cell), line)))
    return [" ".join(line[:words]), *line[words:]] if words else line


def _shapes(n: int, breaks: Ints, values: Floats) -> Iterator[_Shape]:
    """The matrices of n items whose rows each begin a line, and together use up every cell."""
    own, left, right = np.arange(n), np.zeros(n, np.int64), np.full(n, n - 1)
    outlines = (left, right), (left, own), (own, right), (left, own - 1), (own + 1, right)
    for (first, last), named in itertools.product(outlines, (True, False)):
        lengths = last - first + 1 + named
        starts = breaks[0] + np.cumsum(lengths) - lengths
        if breaks[0] + lengths.sum() == breaks[-1] and np.isin(starts, breaks).all():
            leading = values[starts[lengths > 0]]
            worded = np.isnan(leading).any()
            numbered = is_whole(leading) and len(np.unique(leading)) == n
            if (worded or numbered) if named else not worded:
                yield _Shape(starts, first, last, named)


def _shows_diagonal(shape: _Shape, values: Floats) -> bool:
    """Whether the diagonal is all zero, or all the greatest value."""
    if not shape.has_diagonal:
        return False
    diagonal = values[shape.position(np.arange(len(shape.starts)))]
    names = shape.starts if shape.named else shape.starts[:0]
    top = np.fmax.reduce(np.delete(values, names)[shape.starts[0] :])
    return np.allclose(diagonal, 0) or np.allclose(diagonal, top, rtol=ROUNDING)


def unfold(grid: Grid, pairwise: bool) -> Grid | None:
    """The grid as a square with empty cells, if it is a triangle or has a count on top."""
    height = len(grid.rows)
    if height < 3 or (len(grid.columns) == 1 and not grid.ragged):
        return None
    top = next(_filled(grid))
    count = int(top[0]) if len(top) == 1 and top[0].isdecimal() else 0
    # These tests are quick, so that an ordinary table is never taken apart cell by cell.
    counted = 2 < count <= height <= count * (count + 1) + 1
    steps = np.diff([len(line) for line in _filled(grid, height - 3)]).tolist()
    is_short = height <= max(len(grid.columns) + 2, 2 * len(grid.ragged))
    tapers = is_short and steps in ([1, 1], [-1, -1])
    if (counted or tapers) and (square := _as_square(grid, count * counted, tapers)):
        return square
    if pairwise and count and (len(grid.ragged) > 1 or height <= count):
        raise ValueError(
            f"Row {grid.rows[0]} counts {count:,} items, but the rows below are not a square or a "
            "triangle of that size. Look for a lost row or value."
        )
    # Eight lines reach back over several wrapped rows, but not into a preamble.
    if pairwise and sum(not grid.fits(line) for line in grid.lines(max(height - 8, 1))) > 1:
        raise ValueError(
            "The rows differ in length, but do not form a triangle. If they wrap, put the number "
            "of items on a line above them. Give any line that is not data to --skip-row."
        )
    return None


def _as_square(grid: Grid, count: int, tapers: bool) -> Grid | None:
    lines = list(_filled(grid))
    if count and grid.sep == " ":
        lines = [_join_name(line) for line in lines]
    cells = pa.array(itertools.chain.from_iterable(lines), pa.string())
    values = to_floats(pc.replace_substring(cells, ",", "."), None)
    breaks = np.cumsum([0, *map(len, lines)])
    # A header over rows of full length is an ordinary one, and may order the columns.
    headed = bool(grid.ragged) and len(lines[0]) > 1 and not any(map(is_number, lines[0]))
    shapes = list(_shapes(count, breaks[1:], values)) if count else []
    if tapers:  # with neither names nor a diagonal, one item has no line
        for n in (len(lines) - headed, len(lines) - headed + 1):
            shapes += _shapes(n, breaks[headed:], values)
    shown = [shape for shape in shapes if _shows_diagonal(shape, values)]
    shapes = shown or [shape for shape in shapes if not shape.has_diagonal] or shapes
    if not shapes:
        return None
    if len(shapes) > 1:
        raise ValueError(
            "The first number in each row of this triangle could be a name or a value. Put the "
            "number of items on a line above it, or pass --observations if it is a table."
        )
    shape, n = shapes[0], len(shapes[0].starts)
    columns = [cells.take(shape.starts)] if shape.named else []
    for j in range(n):
        outside = (j < shape.first) | (j > shape.last)
        columns.append(cells.take(pa.array(shape.position(j), mask=outside)).fill_null(""))
    names = lines[0] if headed and len(lines[0]) == n == len(columns) else [""] * len(columns)
    rows = grid.rows[breaks[:-1].searchsorted(shape.starts, "right") - 1]
    return Grid(columns, rows, names, grid.sep)
