"""Lists of pairs: two columns that name items, and one that compares them."""

import itertools
import re
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._runtime.arrays import Floats, Ints
from ..._runtime.memory import require_memory
from ..messages import count, listing
from .columns import can_name_rows
from .headings import phrase
from .numbers import Column, is_whole
from .suspects import refuse_unread

# A list may lack or repeat one pair in ten and still count as complete, so that its fault is named.
_NEARLY = 0.9
_GLANCE = 10_000  # so many rows rule out most tables, however long they are

_ITEM = re.compile(r"(.*\bid|item|node|sample) ?[12ab]|source|target|from|to|query|subject|[ij]")
_MEASURES = {
    "--distances": re.compile(r"\b(d|dist|distances?|dissimilarity)\b"),
    "--similarities": re.compile(r"\b(r|rho|corr?|correlation|sim|similarity|p?ident(ity)?|ani)\b"),
}


class Pairs(NamedTuple):
    keys: tuple[Column, Column]
    items: Any  # Arrow strings, in the order of their first appearance
    left: Ints  # for each row, positions in `items`
    right: Ints

    @property
    def possible(self) -> int:
        return len(self.items) * (len(self.items) - 1) // 2

    def ordered(self) -> Ints:
        return self.left * len(self.items) + self.right

    def unordered(self) -> Ints:
        """A number for each row that is the same either way round; -1 for an item with itself."""
        low, high = np.minimum(self.left, self.right), np.maximum(self.left, self.right)
        return np.where(low == high, -1, low * len(self.items) + high)


def _distinct(codes: Ints) -> Ints:
    codes = np.sort(codes[codes >= 0])  # np.unique hashes, which is much slower on millions
    return codes[np.diff(codes, prepend=-1) != 0]


def _encode(a: Column, b: Column, most: int | None = None) -> Pairs:
    cells = pa.concat_arrays([c.cells[:most].cast(pa.string()).fill_null("") for c in (a, b)])
    coded = cells.take(np.arange(len(cells)).reshape(2, -1).T.ravel()).dictionary_encode()
    left, right = coded.indices.to_numpy().astype(np.int64).reshape(-1, 2).T
    return Pairs((a, b), coded.dictionary, left, right)


def _agrees(pairs: Pairs, measures: list[Column]) -> bool:
    """Whether some column has like values in rows that name the same two items."""
    codes = pairs.unordered()
    order = codes.argsort()
    repeats = np.flatnonzero((np.diff(codes[order]) == 0) & (codes[order[1:]] >= 0))
    if len(repeats) < 3:  # one or two may be mistakes
        return True
    # Unrelated values differ by about one standard deviation, and seldom by less than a third.
    ordered = (np.nan_to_num(c.values[order], posinf=0, neginf=0) for c in measures)
    return any(np.abs(np.diff(values)[repeats]).mean() < values.std() / 3 for values in ordered)


def _could_be_list(pairs: Pairs, measures: list[Column], by_name: bool) -> bool:
    """What the first rows can show: shared items, few repeats, and values that belong to a pair."""
    shared = np.isin(pairs.left, pairs.right).any()
    if not shared or 2 * len(_distinct(pairs.ordered())) < len(pairs.left):
        return False
    return (by_name and len(measures) == 1) or _agrees(pairs, measures)


def _is_list(pairs: Pairs, measures: list[Column], by_name: bool, rows_named: bool) -> bool:
    """Whether the rows are pairs, and not observations with two columns of like categories."""
    n, rows = len(pairs.items), len(pairs.left)
    sides = [np.count_nonzero(np.bincount(side)) for side in (pairs.left, pairs.right)]
    shares_half = 2 * (sum(sides) - n) >= min(sides)
    if n < 3 or not shares_half or not _could_be_list(pairs, measures, by_name):
        return False
    found, distinct = len(_distinct(pairs.unordered())), len(_distinct(pairs.ordered()))
    complete = found >= _NEARLY * pairs.possible and distinct >= _NEARLY * rows
    if not by_name:  # whole numbers may be scores or coordinates, so they must leave no doubt
        itself = np.count_nonzero(pairs.left == pairs.right)
        return complete and itself in (0, n)
    return complete or not (rows_named or max(sides) == rows)


def find_pairs(columns: list[Column], expected: bool) -> Pairs | None:
    """Two columns that draw on one set of items. Unless `expected`, they must leave no doubt."""
    keys = [c for c in columns[:6] if c.is_text or is_whole(c.values[:_GLANCE])]
    if any(c.named for c in columns):  # a column of numbers with no heading only counts the rows
        columns, keys = ([c for c in cs if c.named or c.is_text] for cs in (columns, keys))
    likely = []
    for (i, a), (j, b) in itertools.combinations(enumerate(keys), 2):
        measures = [c for c in columns if not (c is a or c is b or c.is_text)]
        by_name = all(c.unread.any() or _ITEM.fullmatch(phrase(c.name)) for c in (a, b))
        if not measures or not (by_name or j == 1):
            continue
        head = _encode(a, b, _GLANCE)
        too_few = not by_name and len(a.values) < _NEARLY * head.possible
        if not expected and (too_few or not _could_be_list(head, measures, by_name)):
            continue
        pairs = _encode(a, b)
        rows_named = any(c.is_text and can_name_rows(c, 0.99) for c in keys[:i])
        if _is_list(pairs, measures, by_name, rows_named):
            return pairs
        if expected and np.isin(pairs.left, pairs.right).any():
            likely.append(pairs)
    return max(likely, key=lambda pairs: len(pairs.items), default=None)


def value_column(columns: list[Column], option: str, chosen: bool) -> Column:
    """The one of several columns of numbers that `option` asks for."""
    if not columns:
        raise ValueError("The list of pairs has no column of numbers. Check --columns.")
    headed = [c for c in columns if _MEASURES[option].search(phrase(c.name))]
    column = (headed or columns)[0]
    # With no headings, the value comes straight after the names, unless that looks like a count.
    is_count = is_whole(column.values) and not all(is_whole(c.values) for c in columns)
    if len(headed or columns) > 1 and (column.named or chosen or is_count):
        raise ValueError(
            f"The pairs have several columns of numbers: {listing([c.name for c in columns])}. "
            "Choose one with --columns."
        )
    for other, heading in _MEASURES.items():
        if not (chosen or headed) and heading.search(phrase(column.name)):
            raise ValueError(
                f"The column {column.name} is headed like {other[2:]}. Pass {other}, or confirm "
                f'{option} with --columns "{column.name}".'
            )
    return column


def pairs_matrix(pairs: Pairs, column: Column, rows: Ints) -> Floats:
    """The values as a square, with NaN where a pair is given only the other way round."""
    items, n, known = pairs.items, len(pairs.items), ~np.isnan(column.values)
    if (blank := pc.index(items, "").as_py()) >= 0:
        row = rows[((pairs.left == blank) | (pairs.right == blank)).argmax()]
        raise ValueError(f"Row {row} lacks one of its two names. Mend it, or --skip-row {row}.")
    refuse_unread([column], pairs.keys[0].cells, rows)
    # Pairs are counted first, because the square of a sparse list would not fit in memory.
    low, high = np.divmod(_distinct(pairs.unordered()[known]), n)
    if absent := pairs.possible - len(low):
        i = int((np.bincount(np.append(low, high), minlength=n) < n - 1).argmax())
        j = np.setdiff1d(np.arange(n), np.concatenate([[i], high[low == i], low[high == i]]))[0]
        raise ValueError(
            f"The pair {items[i]} and {items[j]} has no value. {count(n, 'item')} make "
            f"{count(pairs.possible, 'pair')}, and the list lacks {absent:,}. Give each a value."
        )
    require_memory(32 * n * n, "The matrix of these pairs")
    cells, values, rows = pairs.ordered()[known], column.values[known], rows[known]
    matrix = np.full(n * n, np.nan)
    matrix[cells] = values
    for at in np.flatnonzero(matrix[cells] != values)[:1]:
        other = np.flatnonzero((cells == cells[at]) & (values != values[at]))[0]
        i, j = divmod(int(cells[at]), n)
        raise ValueError(
            f"The pair {items[i]} and {items[j]} has {values[at]} in row {rows[at]}, but "
            f"{values[other]} in row {rows[other]}. Remove one, or give it to --skip-row."
        )
    return matrix.reshape(n, n)
