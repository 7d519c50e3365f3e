"""Merging in order of height: Müllner's generic algorithm (2011), step for step as in SciPy.

Each cluster but the last keeps a candidate among the higher columns, and a lower bound on its
distance to all of them. A bound is checked only when it is the least of all.
"""

from ..._distance.views import View, distance
from ..._runtime.arrays import Floats, Ints
from ..._runtime.jit import compile_quickly, helper, kernel
from ..._runtime.simd import LANES, bits, first_bit, load, sqrt, store, where, window
from ..heap import Heap, change, heapify, remove
from ..rules import Rule
from .table import (
    BUILT,
    CURSOR,
    DONE,
    STRIDE,
    WIDTH,
    Memory,
    Table,
    compact,
    fetch,
    merge,
    nearest,
    open_table,
)


@helper
def _between(source: View, table: Table, rule: Rule, x: int, y: int) -> float:
    if source is None:
        return table.pool[x * table.state[STRIDE] + y]
    older, newer = (x, y) if table.born[x] < table.born[y] else (y, x)
    if table.born[newer] > 0:
        return table.pool[table.row[newer] * table.state[STRIDE] + older]
    value = distance(source, table.item[x], table.item[y])
    return sqrt(value) if rule.as_squares else value


@helper
def _note_merge(
    table: Table, heap: Heap, count: int, candidate: Floats, bound: Floats, x: int, y: int
) -> None:
    for c in range(0, x, LANES):
        store(candidate, c, where(load(candidate, c) == x, y, load(candidate, c)) + 0.0)
    row = window(table.pool, table.row[y] * table.state[STRIDE], table.state[STRIDE])
    for c in range(0, y, LANES):
        closer = bits(load(row, c) + load(table.dead, c) < load(bound, c))
        while closer:
            z = c + first_bit(closer)
            closer &= closer - 1
            if z < y:
                candidate[z], bound[z] = y, row[z]
                change(heap, count, z, row[z])


@helper
def _renumber(table: Table, heap: Heap, count: int, candidate: Floats, bound: Floats) -> None:
    """Follow a squeeze. `place` is rebuilt anyway, so it serves as scratch."""
    for at in range(count):
        old = heap.item[at]
        heap.item[at] = table.moved[old]
        heap.place[heap.item[at]] = table.moved[int(candidate[old])]
    for at in range(count):
        z = heap.item[at]
        candidate[z], bound[z], heap.place[z] = heap.place[z], heap.key[at], at


@helper
def queue_steps(
    source: View, table: Table, rule: Rule, ints: Ints, floats: Floats, steps: int
) -> int:
    """Take some steps, and return the merges done so far. `ints` and `floats` are its state."""
    state, room = table.state, len(table.dead)
    heap = Heap(window(floats, 0, room), window(ints, 0, room), window(ints, room, room))
    bound, candidate = window(floats, room, room), window(floats, 2 * room, room)
    for _ in range(steps):
        count = len(table.merges) - state[DONE]
        if count == 0:
            break
        x = heap.item[0] if state[BUILT] else state[CURSOR]
        y = int(candidate[x]) if state[BUILT] else x
        # A merge fetches x and y in full; a scan needs only the part of x's row above it.
        merging = state[BUILT] and bound[x] == _between(source, table, rule, x, y)
        for column in (x, y):
            start = fetch(source, table, rule, column, 0 if merging else x + 1)
            if not merging:
                break
        if merging:
            remove(heap, count, x)
            count -= 1
            merge(source, table, rule, x, y, bound[x])
            _note_merge(table, heap, count, candidate, bound, x, y)
            x = y
        if x < state[WIDTH] - 1:
            row = window(table.pool, start, state[STRIDE])
            candidate[x], bound[x] = nearest(row, table.dead, x + 1)
            if state[BUILT]:
                change(heap, count, x, bound[x])
        if not state[BUILT]:
            heap.key[x], heap.item[x], state[CURSOR] = bound[x], x, x + 1
            heap.place[x] = x
            if x + 1 == count:
                heapify(heap, count)
                state[BUILT] = 1
        elif merging and compact(source, table):
            _renumber(table, heap, count, candidate, bound)
    return state[DONE]


@kernel
def pop_closest(
    source: View, memory: Memory, rule: Rule, ints: Ints, floats: Floats, steps: int
) -> int:
    compile_quickly()
    return queue_steps(source, open_table(memory), rule, ints, floats, steps)
