"""The matrix engine for few items, in one call of one kernel.

All rows fit in the first levels of cache, so they are kept up to date and never squeezed. The steps
are those of any other table. What would cost microseconds in Python is done here too: checking the
distances, sorting the merges and naming the clusters.
"""

import math

import numpy as np

from ..._distance.checks import extremes
from ..._runtime.arrays import Floats, Ints
from ..._runtime.jit import as_helper, compile_quickly, direct, helper, kernel
from ..._runtime.simd import (
    LANES,
    filled,
    first_aligned,
    load,
    reinterpret,
    sqrt,
    store,
    total,
    where,
    window,
)
from ..margin import IGNORE_TIES
from ..merges import record, relabel
from ..rules import CENTRES, METHODS, NEAREST, RECURRENCE, Rule
from .chain import chain_steps, prim_steps
from .queue import queue_steps
from .table import STATE, STRIDE, Table, count_ints, open_table, room_for, view_table

_extremes, _relabel = as_helper(extremes), as_helper(relabel)
_ORDINARY = 1e80  # distances within this factor of 1 need no scaling under any method
_ALL_STEPS = 1 << 62


@helper
def _fill(table: Table, data: Floats, start: Ints, as_squares: bool) -> None:
    n, stride, pool = len(start), table.state[STRIDE], table.pool
    for i in range(n):  # stale memory may hold subnormals, which are slow
        store(pool, (i + 1) * stride - LANES, filled(load(pool, 0), 1.0))
    for i in range(n):
        base, across, down = start[i], i * stride, i * stride + i
        table.row[i], pool[np.uint64(down)] = i, math.inf
        for j in range(i + 1, n):
            down += stride
            pool[np.uint64(across + j)] = pool[np.uint64(down)] = data[np.uint64(base + j)]
    if as_squares:
        for cell in range(0, n * stride, LANES):
            store(pool, cell, sqrt(load(pool, cell)))


@helper
def _sort(table: Table) -> None:
    """By height and stably. Each merge counts those below it, which needs no branch."""
    merges, heights = table.merges, table.size  # the table has no more use for these columns
    kept, gone, taken = table.item, table.row, table.spare
    for step in range(len(merges)):
        kept[step], gone[step] = merges[step, 0], merges[step, 1]
        heights[step], taken[step] = merges[step, 2], 0
    one = filled(load(heights, 0), 1.0)
    store(heights, len(merges), one * math.inf)
    for step in range(len(merges)):
        lower = one - one
        for other in range(0, len(merges), LANES):
            lower = lower + where(load(heights, other) < heights[step], one, 0.0)
        rank = int(total(lower))
        record(merges, rank + taken[rank], kept[step], gone[step], heights[step])
        taken[rank] += 1


@kernel
def _square_tree(
    data: Floats, start: Ints, rule: Rule, as_tree: bool, scratch: Floats, Z: Floats
) -> bool:
    compile_quickly()
    if as_tree:
        least, greatest = _extremes(data, 0, len(data))
        if least < 1 / _ORDINARY or greatest > _ORDINARY:
            return False
    # The scratch holds the queue's floats and integers, then the table's integers and floats.
    n, room, first = len(start), room_for(len(start)), first_aligned(scratch)
    bounds, heap = window(scratch, first, 3 * room), window(scratch, first + 3 * room, 2 * room)
    ints, used = window(scratch, first + 5 * room, count_ints(n)), first + 5 * room + count_ints(n)
    memory = reinterpret(ints, np.int64), window(scratch, used, len(scratch) - used), Z
    for at in range(STATE):
        view_table(memory).state[at] = 0
    table = open_table(memory)
    table.state[STRIDE] = room - LANES
    _fill(table, data, start, rule.as_squares)
    if rule.definition == NEAREST:
        prim_steps(None, table, _ALL_STEPS)
    elif rule.definition in (CENTRES, RECURRENCE):
        queue_steps(None, table, rule, reinterpret(heap, np.int64), bounds, _ALL_STEPS)
    else:
        chain_steps(None, table, rule, IGNORE_TIES, _ALL_STEPS)
    if rule.definition not in (CENTRES, RECURRENCE):
        _sort(table)
    if as_tree:
        for step in range(n - 1):
            Z[step, 2] *= Z[step, 2] if rule.as_squares else 1.0
        _relabel(Z, reinterpret(heap, np.int32), False, Z)
    return True


_call = direct(
    _square_tree,
    np.empty(0),
    np.arange(0),
    METHODS["ward"].rule,
    True,
    np.empty(0),
    np.empty((0, 0)),
)


def square_tree(data: Floats, start: Ints, rule: Rule, as_tree: bool) -> Floats | None:
    """For the float64 fields of a `StoredView`: the merges in order, in the first three columns.

    With `as_tree`, the linkage matrix instead, or None if the distances need a closer look.
    """
    n = len(start)
    # That is 18 arrays by column, and the rows with three to spare.
    Z, scratch = np.empty((n - 1, 4)), np.empty((n + 22) * (n + 2 * LANES) + STATE + LANES)
    return Z if _call()(data, start, rule, as_tree, scratch, Z) else None
