"""The nearest-neighbour chain (Murtagh 1983), and Prim's algorithm for single linkage."""

from ..._distance.views import View
from ..._runtime.arrays import Floats
from ..._runtime.jit import compile_quickly, helper, kernel
from ..._runtime.simd import LANES, bits, load, window
from ..margin import Margin, tie_bound, watches_ties
from ..rules import METHODS, Rule
from .table import (
    CURSOR,
    DEPTH,
    DONE,
    SPARE_ROWS,
    STRIDE,
    Memory,
    Table,
    compact,
    fetch,
    merge,
    nearest,
    open_table,
    set_aside,
)

_SINGLE = METHODS["single"].rule


@helper
def _has_runner_up(row: Floats, dead: Floats, limit: float) -> bool:
    seen = False
    for c in range(0, len(row), LANES):
        close = bits(load(row, c) + load(dead, c) <= limit)
        if close:
            if seen or close & (close - 1):
                return True
            seen = True
    return False


@helper
def chain_steps(source: View, table: Table, rule: Rule, margin: Margin, steps: int) -> int:
    """Take some steps. Return the merges done so far, or -1 on meeting a tie within the margin."""
    state, chain = table.state, table.spare
    for _ in range(steps):
        if state[DONE] == len(table.merges):
            break
        if state[DEPTH] == 0:
            while table.dead[state[CURSOR]] != 0.0:
                state[CURSOR] += 1
            chain[0], state[DEPTH] = state[CURSOR], 1
        depth = state[DEPTH]
        tip, previous = chain[depth - 1], chain[max(depth - 2, 0)]
        for column in (previous, tip):
            start = fetch(source, table, rule, column, 0)
        row = window(table.pool, start, state[STRIDE])
        neighbor, height = nearest(row, table.dead, 0)
        if watches_ties(margin) and _has_runner_up(row, table.dead, tie_bound(margin, height)):
            return -1
        if row[previous] > height:
            chain[depth], state[DEPTH] = neighbor, depth + 1
            if depth >= SPARE_ROWS:
                set_aside(source, table, chain[depth - SPARE_ROWS])
            continue
        merge(source, table, rule, min(tip, previous), max(tip, previous), height)
        state[DEPTH] = depth - 2
        if compact(source, table):
            state[CURSOR] = 0
            for link in range(depth - 2):
                chain[link] = table.moved[chain[link]]
    return state[DONE]


@helper
def prim_steps(source: View, table: Table, steps: int) -> int:
    """Add some points to the spanning tree, which lives in column 0."""
    state, rule = table.state, _SINGLE
    for _ in range(min(steps, len(table.merges) - state[DONE])):
        column, height = 0, 0.0
        for is_tree in (True, False):
            row = window(table.pool, fetch(source, table, rule, column, 0), state[STRIDE])
            if is_tree:
                column, height = nearest(row, table.dead, 0)
        merge(source, table, rule, column, 0, height)
        table.item[0] = table.item[column]  # SciPy records the point added before
        compact(source, table)
    return state[DONE]


@kernel
def follow_chain(source: View, memory: Memory, rule: Rule, margin: Margin, steps: int) -> int:
    compile_quickly()
    return chain_steps(source, open_table(memory), rule, margin, steps)


@kernel
def grow_tree(source: View, memory: Memory, steps: int) -> int:
    compile_quickly()
    return prim_steps(source, open_table(memory), steps)
