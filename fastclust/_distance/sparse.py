"""Distances between sparse rows.

A row meets the others through an inverted index, which gives a sum over the columns that two rows
share. With each row's own sum, that gives their distance. For the metrics of differences this
rounds otherwise than SciPy, and loses the digits of close rows, so where either matters the two
rows are merged in full.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from .._runtime.arrays import Floats, Ints
from .._runtime.errors import DataError, Row
from .._runtime.jit import helper, kernel, wide
from .._runtime.rows import first_copies, split_copies
from .._runtime.simd import maximum, minimum
from .._runtime.sparse import SparseRows, first_from
from .rowwise import RowWise, fill_row, row_wise
from .scale import fit_range, out_of_range
from .source import Source
from .views import distance

COSINE, JACCARD, MANHATTAN, EUCLIDEAN, SQUARED = range(5)
_CLOSE = 0.125  # of the rows' own sums; a difference below this has lost three bits


def no_direction(row: Any) -> DataError:
    return DataError("Row {} is all zero, so its cosine distance is undefined.", Row(row))


class _Index(NamedTuple):
    """By column that is in use: the rows that have it, rising, and their values."""

    of_entry: Ints  # for each entry of the table: its column's number here
    start: Ints
    item: Ints
    value: Floats


@row_wise
class SparseView(NamedTuple):
    kind: int
    merges: bool  # whether every pair is merged in full
    width: int
    start: Ints
    column: Ints
    value: Floats
    own: Floats  # by row: its length for COSINE, and otherwise its distance from 0 before any root
    inverted: _Index
    sums: Floats  # scratch: three rows of zeros
    row: Floats
    # Scratch by column in use: the values of one row, and last, 1 + that row's number.
    spread: Floats


@helper
def _part(view: SparseView, column: int) -> int:
    """SciPy's cosine sums even columns, odd ones and an unpaired last one apart."""
    return (column & 1) + 2 * (column == view.width - 1 and not column & 1)


@helper
def _from_shared(kind: int, shared: float, x: float, y: float) -> float:
    """The distance, before any root, of rows with these own sums."""
    if kind == COSINE:
        return 1.0 - maximum(minimum(shared / (x * y), 1.0), -1.0)
    if kind == JACCARD:
        return (x + y - 2 * shared) / maximum(x + y - shared, 1.0)
    return x + y - 2 * shared


@helper
def _term(kind: int, x: float, y: float) -> float:
    return 0.5 * (abs(x) + abs(y) - abs(x - y)) if kind == MANHATTAN else x * y


@helper
def _merged(view: SparseView, i: int, j: int) -> float:
    """A distance of differences before any root, summed as for dense rows."""
    a, a_end, b, b_end = view.start[i], view.start[i + 1], view.start[j], view.start[j + 1]
    total = 0.0
    while a < a_end or b < b_end:
        # The arrays have one entry to spare.
        p = view.column[np.uint64(a)] if a < a_end else view.width
        q = view.column[np.uint64(b)] if b < b_end else view.width
        x, y = view.value[np.uint64(a)] * (p <= q), view.value[np.uint64(b)] * (q <= p)
        a, b = a + (p <= q), b + (q <= p)
        total += abs(x - y) if view.kind == MANHATTAN else (x - y) * (x - y)
    return total


@helper
def _shared(view: SparseView, i: int, j: int) -> float:
    """Row i stays spread out, since the next pair usually has it too."""
    spread, used, after = view.spread, view.inverted.of_entry, wide(view.spread[-1])
    if after != i + 1:
        for entry in range(np.uint64(view.start[max(after - 1, 0)]), np.uint64(view.start[after])):
            spread[np.uint64(used[entry])] = 0.0
        for entry in range(np.uint64(view.start[i]), np.uint64(view.start[i + 1])):
            spread[np.uint64(used[entry])] = view.value[entry]
        spread[-1] = i + 1
    even = odd = last = 0.0
    for entry in range(np.uint64(view.start[j]), np.uint64(view.start[j + 1])):
        x = spread[np.uint64(used[entry])]
        if x != 0.0:
            term, part = _term(view.kind, x, view.value[entry]), _part(view, view.column[entry])
            even += term * (part == 0)
            odd, last = odd + term * (part == 1), last + term * (part == 2)
    return even + odd + last


@distance.register
def _distance(view: SparseView, i: int, j: int) -> float:
    x, y = view.own[i], view.own[j]
    value = 0.0 if view.merges else _from_shared(view.kind, _shared(view, i, j), x, y)
    if view.kind >= MANHATTAN and (view.merges or value < _CLOSE * (x + y)):
        value = _merged(view, i, j)
    return math.sqrt(value) if view.kind == EUCLIDEAN else value


@helper
def _add_shared(view: SparseView, i: int, left: int, right: int) -> None:
    index = view.inverted
    for entry in range(view.start[i], view.start[i + 1]):
        x, used = view.value[entry], index.of_entry[entry]
        sums, end = view.sums[_part(view, view.column[entry])], index.start[used + 1]
        first = first_from(index.item, index.start[used], end, left)
        for at in range(np.uint64(first), np.uint64(end)):
            if index.item[at] >= right:
                break
            sums[np.uint64(index.item[at] - left)] += _term(view.kind, x, index.value[at])


@fill_row.register
def _fill_row(view: SparseView, i: int, left: int, out: Floats) -> None:
    kind, x, own = view.kind, view.own[i], view.own[left:]
    if not view.merges:
        _add_shared(view, i, left, left + len(out))
        even, odd, last = view.sums[0], view.sums[1], view.sums[2]
        for c in range(len(out)):
            out[c] = _from_shared(kind, even[c] + odd[c] + last[c], x, own[c])
        for sums in (even, odd, last):
            for c in range(len(out)):
                sums[c] = 0.0
    if kind >= MANHATTAN:
        for c in range(len(out)):
            if view.merges or out[c] < _CLOSE * (x + own[c]):
                out[c] = _merged(view, i, left + c)
    if kind == EUCLIDEAN:
        for c in range(len(out)):
            out[c] = math.sqrt(out[c])


@kernel
def _own_sums(view: SparseView, out: Floats) -> None:
    for i in range(len(out)):
        parts = view.sums[0]
        for entry in range(view.start[i], view.start[i + 1]):
            x = view.value[entry]
            parts[_part(view, view.column[entry])] += abs(x) if view.kind == MANHATTAN else x * x
        total = parts[0] + parts[1] + parts[2]
        out[i] = math.sqrt(total) if view.kind == COSINE else total
        parts[0] = parts[1] = parts[2] = 0.0


class SparsePoints(RowWise):
    """If `merges`, distances are bit-equal to those of the dense rows in any case."""

    dear_pairs = True

    def __init__(self, kind: int, table: SparseRows, exponent: int, merges: bool) -> None:
        self.kind, self.table, self.exponent, self.merges = kind, table, exponent, merges
        self.n = len(table)
        # The index makes a distance cost about as much as a few dense columns do.
        self.features = 16 * len(table.value) // self.n + 32 if merges else 8

    def __reduce__(self) -> tuple[Any, ...]:
        return SparsePoints, (self.kind, self.table, self.exponent, self.merges)

    @functools.cached_property
    def _view(self) -> SparseView:
        table = self.table
        order = table.column.argsort(kind="stable")
        is_new = np.diff(table.column[order], prepend=-1) != 0
        of_entry, start = np.empty_like(order), np.append(np.flatnonzero(is_new), len(order))
        of_entry[order] = is_new.cumsum() - 1
        index = _Index(of_entry, start, table.rows()[order], table.value[order])
        entries = table.start, np.append(table.column, 0), np.append(table.value, 0.0)
        scratch = np.zeros((3, 3)), np.empty(0), np.empty(0)
        fields = self.kind, self.merges, table.shape[1], *entries
        view = SparseView(*fields, np.empty(self.n), index, *scratch)
        _own_sums(view, view.own)
        return view

    def view_for(self, width: int, pairs: bool) -> SparseView:
        spread = np.zeros(len(self._view.inverted.start) * pairs)
        return self._view._replace(sums=np.zeros((3, width)), row=np.empty(width), spread=spread)

    def renumber(self, order: Ints) -> tuple[SparsePoints, Ints]:
        chosen = SparsePoints(self.kind, self.table[order], self.exponent, self.merges)
        return chosen, np.arange(len(order))

    def fused(self) -> Source:
        return SparsePoints(self.kind, self.table, self.exponent, False) if self.merges else self

    def first_copies(self) -> Ints:
        table = self.table
        mixed = np.bincount(table.rows(), table.value * np.sin(table.column + 1.0), self.n)
        original = first_copies(np.column_stack((mixed, np.diff(table.start))))
        copies = split_copies(original)[1]
        later, first = table[copies], table[original[copies]]
        other = copies[later.rows()[(later.column != first.column) | (later.value != first.value)]]
        original[other] = other
        return original


def sparse_points(table: SparseRows, kind: int, power: int) -> SparsePoints:
    """The distances are scaled so that the caller can raise them to `power`."""
    if kind == JACCARD:
        return SparsePoints(kind, table.with_values(np.ones(len(table.value))), 0, False)
    size, counts = np.abs(table.value), np.diff(table.start)
    if kind == COSINE:
        for row in np.flatnonzero(counts == 0):
            raise no_direction(row)
        shifts = np.frexp(np.maximum.reduceat(size, table.start[:-1]))[1].repeat(counts)
        return SparsePoints(kind, table.with_values(np.ldexp(table.value, -shifts)), 0, False)
    greatest = size.max() if len(size) else 1.0
    degree, inner = 2 if kind == SQUARED else 1, 1 if kind == MANHATTAN else 2
    top = math.frexp(greatest)[1] + 2 + int(counts.max()).bit_length()
    bottom = math.frexp(size.min(initial=greatest))[1] - 54
    exponent, floor = fit_range(bottom, top, len(table), max(inner, degree * power))
    if floor and (gap := np.diff(np.unique(np.append(table.value, 0.0))).min()) < floor:
        raise out_of_range("two values differ by only {:.3g}, and one is {:.3g}", gap, greatest)
    # Sums of small whole numbers are exact in any order.
    whole = top < 26 and not (size % 1).any()
    scaled = table.with_values(np.ldexp(table.value, -exponent))
    return SparsePoints(kind, scaled, degree * exponent, not whole)
