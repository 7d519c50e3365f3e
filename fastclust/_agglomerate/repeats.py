"""Repeated rows and tied distances, which decide what an engine may be given."""

from typing import Any

import numpy as np

from .._distance import formulas
from .._distance.blocks import whole_rows
from .._distance.source import Points, Source
from .._runtime.arrays import Floats, Ints
from .._runtime.jit import kernel
from .._runtime.job import SLICE, spans
from .._runtime.labels import hash_slots, home_slot
from .margin import ROUNDING, reach

_NONZERO_ON_COPIES = formulas.BrayCurtis, formulas.Dice, formulas.RussellRao, formulas.SokalSneath


@kernel
def _match_rows(rows: Floats, span: tuple[int, int], table: Ints, original: Ints) -> None:
    for i in range(span[0], span[1]):
        key: Any = 0
        for k in range(rows.shape[1]):
            key = (key ^ key >> 31) * 0x100000001B3 + np.float64(rows[i, k] + 0.0).view(np.int64)
        slot, original[i] = home_slot(key, len(table)), i
        while table[slot]:
            j, same = table[slot] - 1, 0
            while same < rows.shape[1] and rows[i, same] == rows[j, same]:
                same += 1
            if same == rows.shape[1]:
                original[i] = j
                break
            slot = (slot + 1) & (len(table) - 1)
        table[slot] = original[i] + 1


def collapse_repeats(source: Source, enabled: bool) -> tuple[Source, Ints, Floats, Floats]:
    """The distinct rows, their numbers, how often each occurs, and merges that join the copies."""
    n = source.n
    items = np.arange(n)
    if enabled and isinstance(source, Points) and not isinstance(source, _NONZERO_ON_COPIES):
        table, original = np.zeros(hash_slots(n), np.int32), np.empty(n, np.int64)
        for span in spans(n, SLICE // (source.features + 16)):
            _match_rows(source.rows, span, table, original)
        copies = np.flatnonzero(original != items)
        if len(copies):
            items = np.flatnonzero(original == items)
            merges = np.column_stack((original[copies], copies, np.zeros(len(copies))))
            return source.take(items), items, np.bincount(original)[items].astype(float), merges
    return source, items, np.ones(n), np.empty((0, 3))


def looks_tied(source: Source) -> bool:
    """Whether a few items show ties among their nearest neighbours. This saves a wasted attempt."""
    count, nearest = min(8, source.n // 2), min(8, source.n // 2)
    distances = whole_rows(source, (0, count))[:, count:]
    least = np.sort(np.partition(distances, nearest - 1)[:, :nearest], axis=None)
    return int(np.count_nonzero(least[1:] <= reach(ROUNDING, least[:-1]))) > 2
