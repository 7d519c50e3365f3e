"""Sparse tables, taken from SciPy's matrices without importing SciPy."""

from typing import Any

import numpy as np

from .arrays import Floats, Ints, as_floats
from .errors import Column, DataError, Row
from .jit import helper


class SparseRows:
    """Row i has the entries start[i]..start[i + 1], by rising column."""

    ndim, itemsize = 2, 8

    def __init__(self, start: Ints, column: Ints, value: Floats, width: int) -> None:
        self.start, self.column, self.value = start, column, value
        self.shape = len(start) - 1, width

    @classmethod
    def of_entries(
        cls, row: Ints, column: Ints, value: Floats, shape: tuple[int, int]
    ) -> SparseRows:
        order = (row * shape[1] + column).argsort()
        start = np.append(0, np.bincount(row, minlength=shape[0]).cumsum())
        return cls(start, column[order], value[order], shape[1])

    def __len__(self) -> int:
        return self.shape[0]

    def rows(self) -> Ints:
        """The row of each entry."""
        return np.arange(len(self)).repeat(np.diff(self.start))

    def __getitem__(self, rows: Ints | slice) -> SparseRows:
        items = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else rows
        counts = self.start[items + 1] - self.start[items]
        start = np.append(0, counts.cumsum())
        entries = np.arange(start[-1]) + (self.start[items] - start[:-1]).repeat(counts)
        return SparseRows(start, self.column[entries], self.value[entries], self.shape[1])

    def with_values(self, value: Floats) -> SparseRows:
        return SparseRows(self.start, self.column, value, self.shape[1])

    def followed_by(self, more: SparseRows) -> SparseRows:
        start = np.append(self.start, more.start[1:] + self.start[-1])
        column, value = np.append(self.column, more.column), np.append(self.value, more.value)
        return SparseRows(start, column, value, self.shape[1])

    def columns(self, chosen: Ints, absent: float) -> Floats:
        """These columns as a dense table."""
        place, wanted = places_in(chosen, self.column)
        table = np.full((len(self), len(chosen)), absent)
        table[self.rows()[wanted], place[wanted]] = self.value[wanted]
        return table


def places_in(distinct: Ints, values: Ints) -> tuple[Ints, Any]:
    """Where each value is among the distinct ones, and whether it is there at all."""
    order = distinct.argsort()
    place = order.take(distinct.searchsorted(values, sorter=order), mode="clip")
    return place, distinct[place] == values


def is_sparse(values: Any) -> bool:
    return hasattr(type(values), "tocoo")


def entries_of(matrix: Any, name: str) -> tuple[Ints, Ints, Floats]:
    """The row, column and finite value of everything that is stored, repeats and zeros included."""
    if matrix.ndim != 2:
        raise ValueError(f"{name} is a sparse array of shape {matrix.shape}, but must be a table.")
    stored = matrix.tocoo()
    row, column = stored.row.astype(np.int64), stored.col.astype(np.int64)
    value = as_floats(stored.data, name)
    for at in np.flatnonzero(~np.isfinite(value))[:1]:
        template = "{} must contain only finite values, but has {} at row {}, column {}."
        raise DataError(template, name, value[at], Row(row[at]), Column(column[at]))
    return row, column, value


def as_sparse_rows(matrix: Any, name: str) -> SparseRows:
    """The table that the dense copy is: repeated entries add up, and stored zeros go."""
    matrix = matrix.tocsr(copy=True) if matrix.ndim == 2 else matrix
    if matrix.ndim == 2:
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    _, column, value = entries_of(matrix, name)
    return SparseRows(matrix.indptr.astype(np.int64), column, np.array(value), matrix.shape[1])


@helper
def first_from(values: Ints, first: int, end: int, least: int) -> int:
    """The first place in this rising stretch whose value is at least `least`, or `end`."""
    count = end - first
    while count > 0:
        half = count >> 1
        below = values[np.uint64(first + half)] < least
        first, count = (first + half + 1, count - half - 1) if below else (first, half)
    return first
