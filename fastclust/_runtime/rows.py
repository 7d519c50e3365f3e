"""Gathering the rows of a table, and finding those that repeat."""

from typing import Any

import numpy as np

from .arrays import Floats, Ints, read_only
from .jit import helper, kernel
from .job import SLICE, Span, spans
from .labels import hash_slots, home_slot
from .simd import prefetch


@kernel
def _gather(rows: Floats, order: Ints, out: Floats) -> None:
    for at in range(len(order)):
        prefetch(rows, order[min(at + 16, len(order) - 1)] * rows.shape[1])
        for k in range(rows.shape[1]):
            out[at, k] = rows[np.uint64(order[at]), k]


def take_rows(rows: Floats, order: Ints) -> Floats:
    """rows[order]. NumPy is several times slower on many short rows."""
    if len(order) < 100_000:
        return rows.take(order, axis=0)
    out = np.empty((len(order), rows.shape[1]))
    _gather(read_only(rows), order, out)
    return out


@helper
def _same(x: float, y: float) -> bool:
    return x == y or (x != x and y != y)


@kernel
def _match_rows(rows: Floats, span: Span, table: Ints, original: Ints) -> None:
    for i in range(span[0], span[1]):
        key: Any = 0
        for k in range(rows.shape[1]):
            key = (key ^ key >> 31) * 0x100000001B3 + np.float64(rows[i, k] + 0.0).view(np.int64)
        original[i] = home_slot(key, len(table))
    for i in range(span[0], span[1]):
        prefetch(table, original[min(i + 32, span[1] - 1)])
        prefetch(rows, (table[original[min(i + 16, span[1] - 1)]] - 1) * rows.shape[1])
        slot, original[i] = original[i], i
        while table[slot]:
            j, same = table[slot] - 1, 0
            while same < rows.shape[1] and _same(rows[i, same], rows[j, same]):
                same += 1
            if same == rows.shape[1]:
                original[i] = j
                break
            slot = (slot + 1) & (len(table) - 1)
        table[slot] = original[i] + 1


def first_copies(rows: Floats) -> Ints:
    """For each row of a table, the first row that equals it."""
    (n, d), rows = rows.shape, read_only(np.ascontiguousarray(rows))
    table, original = np.zeros(hash_slots(n), np.int32), np.empty(n, np.int64)
    for span in spans(n, SLICE // 64 // (d + 16) + 1):
        _match_rows(rows, span, table, original)
    return original


def split_copies(original: Ints) -> tuple[Ints, Ints]:
    """From what `first_copies` returned: the rows that are first, and those that repeat one."""
    is_first = original == np.arange(len(original))
    return np.flatnonzero(is_first), np.flatnonzero(~is_first)


def count_distinct(rows: Floats) -> int:
    return int(np.count_nonzero(first_copies(rows) == np.arange(len(rows))))
