"""The distances between live clusters, as contiguous rows.

A cluster gets a row only when it is needed: read from the source for an original item, or written
by a merge. Each cluster is a column of those rows, in the order of SciPy's slots. Dead columns
hold rubbish until a quarter have died, and then they are squeezed out.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._distance.source import Source, move_column, read_row
from ..._runtime.arrays import Floats, Ints
from ..._runtime.jit import helper
from ..._runtime.simd import LANES, bits, first_bit, load, lowest, sqrt, store, where, window
from ..merges import record
from ..rules import update

SPARE_ROWS = 32  # rows that original items may hold at once

# Entries of `Table.state`. The last three are for the algorithm that drives the table.
WIDTH, STRIDE, ROWS, FREE, DONE, DEPTH, CURSOR, BUILT = range(8)


class Table(NamedTuple):
    state: Ints
    item: Ints  # by column: an original item of the cluster
    unread: Ints  # by column: `item`, if only the source knows its distances
    row: Ints  # by column: its row, or 0, which is scratch
    merged: Ints  # by column: whether the source no longer knows its distances
    moved: Ints  # by column before the last squeeze: its column after
    owner: Ints  # by row: its column, or -1
    free: Ints  # a stack of unused rows
    size: Floats  # by column
    dead: Floats  # by column: 0, or infinity once merged away
    pool: Floats  # the rows
    merges: Floats


def pool_size(n: int) -> int:
    # With w columns, at least 3w/4 are live, so at most n - 3w/4 are merged clusters.
    return n * n // 3 + (SPARE_ROWS + 4) * (n + 2 * LANES) + LANES * n


def new_table(n: int, pool: int) -> Table:
    """An empty table, which a kernel sets up with `begin`."""
    a = np.zeros((8, n + 2 * LANES), np.int64)
    b = np.zeros((2, n + 2 * LANES))
    rows, merges = np.empty(pool), np.empty((n - 1, 3))
    return Table(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], b[0], b[1], rows, merges)


@helper
def begin(table: Table) -> None:
    if table.state[ROWS] == 0:
        n = len(table.merges) + 1
        for column in range(n):
            table.item[column] = table.unread[column] = column
            table.size[column] = max(table.size[column], 1.0)
        table.state[ROWS] = 1
        _set_width(table.state, table.dead, n)


@helper
def _set_width(state: Ints, dead: Floats, width: int) -> None:
    # An odd number of cache lines per row spreads a column over the whole cache.
    state[WIDTH], state[STRIDE] = width, (width + LANES - 1) // LANES * LANES | LANES
    for column in range(width, state[STRIDE]):
        dead[column] = math.inf


@helper
def fetch(source: Source, table: Table, rooted: bool, column: int, first: int) -> int:
    """Where in the pool a cluster's row starts.

    The cluster then owns that row, unless only the part from a `first` column above 0 is asked for.
    """
    state, row = table.state, table.row[column]
    width, stride = state[WIDTH], state[STRIDE]
    if row > 0:
        return row * stride
    if first == 0 and state[FREE] > 0:
        state[FREE] -= 1
        row = table.free[state[FREE]]
    elif first == 0:
        row = state[ROWS]
        state[ROWS] += 1
    out = window(table.pool, row * stride, stride)
    for c in range(width, stride):
        out[c] = 1.0  # stale memory may hold subnormals, which are slow
    read_row(source, table.item[column], column, window(table.unread, 0, width), first, out)
    if rooted:
        for c in range(first // LANES * LANES, width, LANES):
            store(out, c, sqrt(load(out, c)))
    table.owner[row] = -1
    for other in range(1, state[ROWS]):
        owner = table.owner[np.uint64(other)]
        if owner >= first:
            out[np.uint64(owner)] = table.pool[np.uint64(other * stride + column)]
    out[column] = math.inf
    if row > 0:
        table.row[column], table.owner[row] = row, column
        table.unread[column] = len(table.merges)
    return row * stride


@helper
def release(table: Table, column: int) -> None:
    row = table.row[column]
    table.owner[row], table.row[column] = -1, 0
    table.free[table.state[FREE]] = row
    table.state[FREE] += 1


@helper
def nearest(row: Floats, dead: Floats, first: int) -> tuple[int, float]:
    """The lowest live column at the row's minimum, from `first` on, and that minimum."""
    column, best = -1, math.inf
    aligned = (first + LANES - 1) // LANES * LANES
    for c in range(first, aligned):
        if row[c] + dead[c] < best:
            column, best = c, row[c]
    for c in range(aligned, len(row), LANES):
        values = load(row, c) + load(dead, c)
        closer = values < best
        if bits(closer):
            best = lowest(where(closer, values, best))
            column = c + first_bit(bits(values == best))
    return column, best


@helper
def merge(table: Table, rule: int, x: int, y: int, height: float) -> None:
    """Merge cluster x into y. Both own rows."""
    state, size = table.state, table.size
    record(table.merges, state[DONE], table.item[y], table.item[x], height)
    state[DONE] += 1
    stride = state[STRIDE]
    from_x = window(table.pool, table.row[x] * stride, stride)
    from_y = window(table.pool, table.row[y] * stride, stride)
    nx, ny = size[x], size[y]
    for c in range(0, state[WIDTH], LANES):
        store(
            from_y, c, update(rule, load(from_x, c), load(from_y, c), height, nx, ny, load(size, c))
        )
    from_y[y] = table.dead[x] = math.inf
    size[y], table.merged[y] = nx + ny, 1
    release(table, x)
    for row in range(1, state[ROWS]):
        owner = table.owner[np.uint64(row)]
        if owner >= 0:
            table.pool[np.uint64(row * stride + y)] = from_y[np.uint64(owner)]


@helper
def squeeze(source: Source, table: Table) -> bool:
    """Drop dead columns if enough have died. If so, `moved` tells where the others went."""
    state, kept = table.state, table.free
    live, old_stride = len(table.merges) + 1 - state[DONE], state[STRIDE]
    if 4 * live > 3 * state[WIDTH] or state[WIDTH] <= SPARE_ROWS:
        return False
    new = 0
    for old in range(state[WIDTH]):
        table.moved[old] = new
        if table.dead[old] == 0.0:
            move_column(source, old, new)
            table.item[new], table.unread[new] = table.item[old], table.unread[old]
            table.size[new], table.dead[new], table.row[new] = table.size[old], 0.0, 0
            table.merged[new], kept[new] = table.merged[old], old
            new += 1
    _set_width(state, table.dead, live)
    rows = 1
    for row in range(1, state[ROWS]):
        if table.owner[row] >= 0:
            to, at = rows * state[STRIDE], row * old_stride
            for c in range(live):
                table.pool[np.uint64(to + c)] = table.pool[np.uint64(at + kept[c])]
            table.owner[rows] = table.moved[table.owner[row]]
            table.row[table.owner[rows]] = rows
            rows += 1
    state[ROWS], state[FREE] = rows, 0
    return True
