"""Distances of which a few are stored, while every other pair has the same one."""

import functools
import math
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from .._runtime.arrays import Floats, Ints
from .._runtime.errors import DataError, Row
from .._runtime.sparse import SparseRows, entries_of, first_from, places_in
from .checks import bad_diagonal, bad_distance, is_rounding, require_square
from .rowwise import RowWise, fill_row, row_wise
from .scale import fit_range, out_of_range
from .views import distance

NEEDS_ABSENT = (
    'Sparse distances need metric="precomputed" and absent=, the distance that an absent pair has. '
    "It must be at least the greatest stored one."
)


@row_wise
class GraphView(NamedTuple):
    start: Ints
    other: Ints
    length: Floats
    absent: float
    row: Floats


@distance.register
def _distance(view: GraphView, i: int, j: int) -> float:
    at = first_from(view.other, view.start[i], view.start[i + 1], j)
    return view.length[at] if at < view.start[i + 1] and view.other[at] == j else view.absent


@fill_row.register
def _fill_row(view: GraphView, i: int, left: int, out: Floats) -> None:
    for c in range(len(out)):
        out[c] = view.absent
    first = first_from(view.other, view.start[i], view.start[i + 1], left)
    for at in range(first, first_from(view.other, first, view.start[i + 1], left + len(out))):
        out[view.other[at] - left] = view.length[at]


class Graph(RowWise):
    """Each pair is in `ends` at most once, with the lower item first.

    It also stands for the user's matrix among the arrays that `as_input` returns.
    """

    ndim, itemsize, features = 2, 8, 1
    absent: float

    def __init__(self, n: int, ends: Ints, length: Floats, absent: float, exponent: int = 0):
        self.n, self.ends, self.length = n, ends, length
        self.absent, self.exponent = absent, exponent

    def __len__(self) -> int:
        return self.n

    @functools.cached_property
    def _table(self) -> SparseRows:
        both_ways = self.ends.ravel(), self.ends[:, ::-1].ravel(), self.length.repeat(2)
        return SparseRows.of_entries(*both_ways, (self.n, self.n))

    def view_for(self, width: int, pairs: bool) -> GraphView:
        table = self._table
        return GraphView(table.start, table.column, table.value, self.absent, np.empty(width))

    def renumber(self, order: Ints) -> tuple[Graph, Ints]:
        rows = self._table[order]
        first, (second, kept) = rows.rows(), places_in(order, rows.column)
        kept &= first < second
        ends = np.column_stack((first[kept], second[kept]))
        chosen = Graph(len(order), ends, rows.value[kept], self.absent, self.exponent)
        return chosen, np.arange(len(order))

    def scaled(self, power: int) -> Graph:
        """The same distances, on a scale where they can be raised to `power`."""
        least = self.length.min(where=self.length > 0, initial=self.absent)
        # The sparse engine multiplies distances by up to 2 ** 300.
        top = math.frexp(self.absent)[1] + 300
        exponent, floor = fit_range(math.frexp(least)[1] - 1, top, self.n, power)
        if floor:
            raise out_of_range("the least is {:.3g}, and absent is {:.3g}", least, self.absent)
        if not exponent:
            return self
        length, absent = np.ldexp(self.length, -exponent), math.ldexp(self.absent, -exponent)
        return Graph(self.n, self.ends, length, absent, exponent)


def stored_distances(matrix: Any, absent: Any, name: str) -> tuple[Ints, Ints, Floats]:
    """The rows, columns and values of a sparse matrix of distances of any shape, in that order."""
    if absent is None:
        raise ValueError(NEEDS_ABSENT)
    if not (isinstance(absent, Real) and 0 <= float(absent) < math.inf):
        raise ValueError(f"absent must be a finite distance, not {absent!r}.")
    if matrix.format in ("bsr", "dia"):
        raise ValueError(
            f"A {matrix.format} matrix is padded with zeros, which would pass for distances of "
            "0. Build the distances as a coo or csr matrix."
        )
    row, column, value = entries_of(matrix, name)
    if matrix.dtype == np.float32 and absent < 1e38:  # which rounded a stored `absent`
        value = np.where(value == np.float32(absent), float(absent), value)
    if len(value) and value[at := value.argmax()] > absent:
        template = "The stored distance between rows {} and {} is {}, which is more than absent={}."
        raise DataError(template, Row(row[at]), Row(column[at]), value[at], absent)
    if len(value) and value[at := value.argmin()] < 0:
        if not is_rounding(-value[at], value, max(value.max(), 0.0)):
            raise bad_distance(row[at], column[at], value[at])
        value = np.maximum(value, 0.0)
    key = row * matrix.shape[1] + column
    if not (key[1:] > key[:-1]).all():
        order = key.argsort()
        row, column, value = row[order], column[order], value[order]
        for at in np.flatnonzero(np.diff(key[order]) == 0)[:1]:
            template = "The distance from row {} to row {} is stored twice. Keep only one entry."
            raise DataError(template, Row(row[at]), Row(column[at]))
    return row, column, value


def as_graph(matrix: Any, absent: Any) -> Graph:
    """From one triangle or both. Where they differ by rounding, the upper one counts."""
    n = require_square(matrix)
    row, column, value = stored_distances(matrix, absent, "y")
    high, own = value.max(initial=0.0), np.flatnonzero((row == column) & (value > 0))
    if len(own) and not is_rounding(value[at := own[value[own].argmax()]], value, high):
        raise bad_diagonal(row[at], value[at])
    upper, lower = row < column, row > column
    key, length = row[upper] * n + column[upper], value[upper]
    mirrored, other = column[lower] * n + row[lower], value[lower]
    del row, column
    order = mirrored.argsort()
    mirrored, other = mirrored[order], other[order]
    place = key.searchsorted(mirrored)
    twin = np.flatnonzero(np.append(key, -1)[place] == mirrored)
    gaps = np.abs(length[place[twin]] - other[twin])
    if gaps.any() and not is_rounding(gaps.max(), value, high):
        at = twin[gaps.argmax()]
        raise DataError(
            "The distance between rows {} and {} is stored as both {} and {}.",
            *map(Row, divmod(mirrored[at], n)),
            length[place[at]],
            other[at],
        )
    key, length = (
        np.append(key, np.delete(mirrored, twin)),
        np.append(length, np.delete(other, twin)),
    )
    return Graph(n, np.column_stack(np.divmod(key, n)), length, float(absent))
