"""The distances between live clusters, as contiguous rows.

A cluster gets a row only when it is needed: read from the source for an original item, or written
by a merge. Each cluster is a column of those rows, in the order of SciPy's slots. A merge writes no
other row: when one is next used, it copies its entries for newer clusters from their rows. Dead
columns hold rubbish until a quarter have died, and then they are squeezed out.

Without a source, the table is a whole square matrix that is kept up to date: see `square.py`.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._distance.views import View, move_column, read_row
from ..._runtime.arrays import Floats, Ints
from ..._runtime.atomics import poll, publish
from ..._runtime.jit import helper
from ..._runtime.simd import (
    LANES,
    bits,
    first_bit,
    lane_numbers,
    load,
    lowest,
    minimum,
    sqrt,
    store,
    where,
    window,
)
from ..merges import record
from ..rules import NEAREST, Rule, update

SPARE_ROWS = 32  # rows that original items may hold at once; 4 and 256 take the same time

# Entries of `Table.state`. The last three are for the algorithm that drives the table.
WIDTH, STRIDE, ROWS, FREE, DONE, LOGGED, LOG_LIMIT, SIZED, DEPTH, CURSOR, BUILT = range(11)
# A request to the scout, and its progress, each in a cache line of its own.
TICKET, SCOUTED, STATE = 24, 40, 56
BATCH = 128  # log entries between two reports; 16 and 1,024 are within the noise

Memory = tuple[Ints, Floats, Floats]


class Table(NamedTuple):
    """Time is counted in merges."""

    state: Ints
    item: Ints  # by column: an original item of the cluster
    unread: Ints  # by column: `item`, if the source knows its distances
    row: Ints  # by column: its row, or 0, which is scratch
    born: Ints  # by column: when it was made, or 0 for an original item
    seen: Ints  # by column: when its row was last brought up to date
    moved: Ints  # by column before the last squeeze: its column after
    owner: Ints  # by row: its column, or -1
    free: Ints  # a stack of unused rows
    log: Ints  # (time << 32) + column of each merge; old entries are dropped now and then
    spare: Ints  # for the algorithm
    size: Floats  # by column
    dead: Floats  # by column: 0, or infinity once merged away
    scouted: Floats  # by log entry
    pool: Floats  # the rows
    merges: Floats


def pool_size(n: int) -> int:
    # With w columns, at least 3w/4 are live, so at most n - 3w/4 are merged clusters.
    return n * n // 3 + (SPARE_ROWS + 4) * (n + 2 * LANES) + LANES * n


@helper
def room_for(n: int) -> int:
    """The length of an array by column: whole vectors, with one to spare."""
    return (n + 2 * LANES - 1) // LANES * LANES


@helper
def count_ints(n: int) -> int:
    return 10 * room_for(n) + STATE


def new_memory(n: int, pool: int, sizes: Floats | None) -> Memory:
    """A table is made of few arrays, so that a kernel can also lay one out: see `square.py`."""
    room = room_for(n)
    ints, floats = np.zeros(count_ints(n), np.int64), np.empty(3 * room + pool)
    if sizes is not None:
        floats[:n], ints[10 * room + SIZED] = sizes, True
    return ints, floats, np.empty((n - 1, 3))


@helper
def view_table(memory: Memory) -> Table:
    ints, floats, merges = memory
    n = len(merges) + 1
    room = room_for(n)
    return Table(
        window(ints, 10 * room, STATE),
        window(ints, 0, room),
        window(ints, room, room),
        window(ints, 2 * room, room),
        window(ints, 3 * room, room),
        window(ints, 4 * room, room),
        window(ints, 5 * room, room),
        window(ints, 6 * room, room),
        window(ints, 7 * room, room),
        window(ints, 8 * room, room),
        window(ints, 9 * room, room),
        window(floats, 0, room),
        window(floats, room, room),
        window(floats, 2 * room, room),
        window(floats, 3 * room, len(floats) - 3 * room),
        merges,
    )


@helper
def open_table(memory: Memory) -> Table:
    """The table in this memory, set up on first use."""
    table = view_table(memory)
    state, n, room = table.state, len(table.merges) + 1, len(table.dead)
    if state[ROWS] == 0:
        for column in range(room):
            table.item[column] = table.unread[column] = column
            table.dead[column] = 0.0 if column < n else math.inf
            table.size[column] = table.size[column] if column < n and state[SIZED] else 1.0
        state[ROWS], state[WIDTH], state[STRIDE] = 1, n, _stride(n)
    return table


@helper
def _stride(width: int) -> int:
    # An odd number of cache lines per row spreads a column over the whole cache.
    return (width + LANES - 1) // LANES * LANES | LANES


@helper
def _catch_up(table: Table, row: int, column: int, oldest: int) -> None:
    """Copy a row's entries for the clusters in the log from `oldest` on, meeting the scout."""
    state, stride, end = table.state, table.state[STRIDE], table.state[LOGGED]
    asked, ready = end - oldest >= 2 * BATCH, oldest
    while end > ready:
        start = max(end - BATCH, ready)
        for entry in range(np.uint64(start), np.uint64(end)):
            other = table.log[entry] & 0xFFFFFFFF
            value = table.pool[np.uint64(table.row[np.uint64(other)] * stride + column)]
            table.pool[np.uint64(row * stride + other)] = value
        end, report = start, poll(state, SCOUTED)
        if asked and report >> 32 == state[TICKET]:
            ready = report & 0xFFFFFFFF
    for entry in range(np.uint64(oldest), np.uint64(end)):
        table.pool[np.uint64(row * stride + (table.log[entry] & 0xFFFFFFFF))] = table.scouted[entry]


@helper
def fetch(source: View, table: Table, rule: Rule, column: int, first: int) -> int:
    """Where in the pool a cluster's row starts, which is now up to date.

    The cluster then owns that row, unless only the part from a `first` column above 0 is asked for.
    """
    if source is None:
        return column * table.state[STRIDE]
    state, row = table.state, table.row[column]
    width, stride = state[WIDTH], state[STRIDE]
    oldest, newer = state[LOGGED] * (row > 0), (table.seen[column] + 1) << 32
    while oldest > 0 and table.log[np.uint64(oldest - 1)] >= newer:
        oldest -= 1
    if state[LOGGED] - oldest >= 2 * BATCH:
        state[TICKET + 1], state[TICKET + 2] = column, stride
        state[TICKET + 3], state[TICKET + 4] = oldest, state[LOGGED]
        publish(state, TICKET, state[TICKET] + 1)
    if row == 0:
        if first == 0:
            row = table.free[state[FREE] - 1] if state[FREE] > 0 else state[ROWS]
            state[ROWS], state[FREE] = max(state[ROWS], row + 1), max(state[FREE] - 1, 0)
            table.row[column], table.owner[row] = row, column
        out = window(table.pool, row * stride, stride)
        for c in range(width, stride):
            out[c] = 1.0  # stale memory may hold subnormals, which are slow
        read_row(source, table.item[column], column, window(table.unread, 0, width), first, out)
        if rule.as_squares:
            for c in range(first // LANES * LANES, width, LANES):
                store(out, c, sqrt(load(out, c)))
        if rule.of_points:
            own = table.size[column]
            for c in range(first // LANES * LANES, width, LANES):
                sizes = load(table.size, c)
                store(out, c, load(out, c) * sqrt(2.0 * (own * sizes) / (own + sizes)))
        out[column] = math.inf
    _catch_up(table, row, column, oldest)
    table.seen[column] = state[DONE]
    return row * stride


@helper
def _release(table: Table, column: int) -> None:
    row = table.row[column]
    table.owner[row], table.row[column] = -1, 0
    table.free[table.state[FREE]] = row
    table.state[FREE] += 1


@helper
def set_aside(source: View, table: Table, column: int) -> None:
    """Free the row of an original item, which can be read again later."""
    if source is not None and table.row[column] > 0 and table.born[column] == 0:
        _release(table, column)


@helper
def nearest(row: Floats, dead: Floats, first: int) -> tuple[int, float]:
    """The lowest live column at the row's minimum, from `first` on, and that minimum."""
    best, found, run = math.inf, 0, 8 * LANES
    # Find the best run without a branch, then the place within it.
    for start in range(first // LANES * LANES, len(row), run):
        least = where(
            lane_numbers() < first - start, math.inf, load(row, start) + load(dead, start)
        )
        least = minimum(least, math.inf)  # drops NaN
        for c in range(start + LANES, min(start + run, len(row)), LANES):
            least = minimum(load(row, c) + load(dead, c), least)
        value = lowest(least)
        best, found = (value, start) if value < best else (best, found)
    while best < math.inf:
        hits = bits(load(row, found) + load(dead, found) == best) & -1 << max(first - found, 0)
        if hits:
            return found + first_bit(hits), best
        found += LANES
    return -1, best


@helper
def _trim_log(table: Table) -> None:
    count = 0
    for at in range(table.state[LOGGED]):
        entry = table.log[count] = table.log[at]
        column = np.uint64(entry & 0xFFFFFFFF)
        count += (table.born[column] == entry >> 32) & (table.row[column] > 0)
    table.state[LOGGED], table.state[LOG_LIMIT] = count, count + count // 16 + 4


@helper
def merge(source: View, table: Table, rule: Rule, x: int, y: int, height: float) -> None:
    """Merge cluster x into y. Both rows were just fetched."""
    state, size, stride = table.state, table.size, table.state[STRIDE]
    record(table.merges, state[DONE], table.item[y], table.item[x], height)
    from_x = window(table.pool, table.row[x] * stride, stride)
    from_y = window(table.pool, table.row[y] * stride, stride)
    nx, ny = size[x], size[y]
    for c in range(0, state[WIDTH], LANES):
        store(
            from_y, c, update(rule, load(from_x, c), load(from_y, c), height, nx, ny, load(size, c))
        )
    from_y[y] = table.dead[x] = math.inf
    size[y], state[DONE] = nx + ny, state[DONE] + 1
    if source is None:
        for c in range(0, state[WIDTH] * (rule.definition != NEAREST), 4):  # Prim has one row
            for k in range(4):
                table.pool[np.uint64((c + k) * stride + y)] = from_y[np.uint64(c + k)]
        return
    _release(table, x)
    table.born[y] = table.seen[y] = state[DONE]
    table.unread[x] = table.unread[y] = len(table.merges)
    table.log[state[LOGGED]] = (state[DONE] << 32) + y
    state[LOGGED] += 1


@helper
def compact(source: View, table: Table) -> bool:
    """After a merge, drop what has died. True if columns moved, and then `moved` tells where."""
    if source is None:
        return False
    state, kept = table.state, table.free
    live, old_stride = len(table.merges) + 1 - state[DONE], state[STRIDE]
    squeeze = 4 * live <= 3 * state[WIDTH] and state[WIDTH] > 2 * SPARE_ROWS
    if squeeze or state[LOGGED] > state[LOG_LIMIT]:
        _trim_log(table)
    if not squeeze:
        return False
    new = 0
    for old in range(state[WIDTH]):
        table.moved[old] = new
        if table.dead[old] == 0.0:
            move_column(source, old, new)
            table.item[new], table.unread[new] = table.item[old], table.unread[old]
            table.born[new], table.seen[new] = table.born[old], table.seen[old]
            table.size[new], table.row[new], kept[new] = table.size[old], 0, old
            new += 1
    state[WIDTH], state[STRIDE] = live, _stride(live)
    for column in range(old_stride):
        table.dead[column] = 0.0 if column < live else math.inf
    for at in range(state[LOGGED]):
        old = table.log[at] & 0xFFFFFFFF
        table.log[at] += table.moved[old] - old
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
