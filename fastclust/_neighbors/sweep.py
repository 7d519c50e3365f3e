"""Finding the near pairs among all pairs of centres, through their screen.

A pair is bounded on a few axes, then on all the columns, and only then scored in float64. The
bounds are proven, so how many axes a tile uses changes the time and never the result.
"""

import threading
from typing import Any, NamedTuple

import numpy as np

from .._distance.tile import aligned_zeros
from .._runtime.arrays import Floats, Ints
from .._runtime.jit import generic, helper, kernel, wide
from .._runtime.job import SLICE, Job, Span, spans
from .._runtime.simd import first_bit, lane, load_line, maximum
from .._runtime.unionfind import unite
from .centres import Centres, centre_score
from .codes import LINE, Screen, in_units, least_numerator, may_be_near, terms
from .lists import Lists, offer
from .pairs import visit_blocks
from .products import HEIGHT, WIDTH, multiply, pack_panel, panel_shape, product
from .screen import SPARE

_BLOCK = 32 * WIDTH  # rows, whose leading codes stay in the second cache
# In cycles: a word of a tile; a pair that the next test refuses; and the most to save up for those.
_WORD_COST, _PAIR_COST, _CREDIT = 20, 80, 6000


class Listing(NamedTuple):
    """A goal: each centre's list of exact scores."""

    centres: Centres
    lists: Lists


class Linking(NamedTuple):
    """A goal: disjoint sets that no pair within the limit joins."""

    parent: Ints


@generic
def admit(goal: Any, s: Screen, limit: Floats, i: int, j: int) -> Any:
    """Deal with a pair of places that the screen could not rule out."""


@admit.register
def _list(goal: Listing, s: Screen, limit: Floats, i: int, j: int) -> None:
    a, b = s.item[np.uint64(i)], s.item[np.uint64(j)]
    score = centre_score(goal.centres, a, b)
    for place, item, other in ((i, a, b), (j, b, a)):
        offer(goal.lists, item, other, score)
        limit[np.uint64(place)] = in_units(s, goal.lists.limit[np.uint64(item)])


@admit.register
def _link(goal: Linking, s: Screen, limit: Floats, i: int, j: int) -> None:
    unite(goal.parent, s.item[i], s.item[j])


@helper
def _bound_tile(
    s: Screen, limit: Floats, level: int, cells: Span, top: int, left: int, dots: Floats, out: Ints
) -> int:
    """Note, a bit for each pair, which may be near. Returns 0 if none may."""
    found = 0
    for line in range(WIDTH // LINE):
        j = left + line * LINE
        columns, limits = terms(s, level, cells[0], j), load_line(limit, j)
        for r in range(HEIGHT):
            row = terms(s, level, cells[1], top + r)
            larger = maximum(limits, limit[np.uint64(top + r)])
            products = load_line(dots, r * WIDTH + line * LINE)
            near = may_be_near(row, lane(row[0], 0), columns, products, larger)
            out[r * (WIDTH // LINE) + line] = near
            found |= near
    return found


@helper
def _passes_in_full(s: Screen, limit: Floats, i: int, j: int) -> bool:
    a, b = np.uint64(i), np.uint64(j)
    room = max(limit[a], limit[b]) * (s.inverse_mass[a] + s.inverse_mass[b])
    dot = product(s.words, i, j, s.levels[len(s.levels) - 1, 0])
    return not least_numerator(s, i, j, dot) > room


class _Scratch(NamedTuple):
    panel: Ints
    dots: Floats
    near_lines: Ints  # a tile's bits, as they are written
    near: Ints  # the same memory, as one number for each row


def _new_scratch(words: int) -> _Scratch:
    """Larger than it need be, since `aligned_zeros` leaves small arrays where they fall."""
    panel = aligned_zeros(panel_shape(max(words, WIDTH)), np.int32)
    dots, near = aligned_zeros((WIDTH * WIDTH,), np.float32), np.empty(HEIGHT, np.int64)
    return _Scratch(panel, dots, near.view(np.uint16), near)


@kernel
def _sweep(
    goal: Any, s: Screen, limit: Floats, rows: Span, columns: Span, scratch: _Scratch
) -> None:
    cells, level = (wide(s.cell[rows[0]]), wide(s.cell[columns[0]])), 0
    for left in range(columns[0], columns[1], WIDTH):
        right = min(left + WIDTH, columns[1])
        # Take more axes when those would have cost less than the pairs that got past these.
        # Now and then, try fewer again.
        level = max(level - ((left - columns[0]) % (4 * WIDTH) == 0), 0)
        top, stop = rows[0], min(rows[1], right - 1)
        while top < stop:
            top = _sweep_panel(goal, s, limit, level, cells, (top, stop), left, right, scratch)
            level += top < stop


@helper
def _sweep_panel(
    goal: Any,
    s: Screen,
    limit: Floats,
    level: int,
    cells: Span,
    rows: Span,
    left: int,
    right: int,
    scratch: _Scratch,
) -> int:
    """Go down the rows for as long as this level pays. Returns the first row that is left."""
    last, first, end = len(s.levels) - 1, s.levels[level, 0], s.levels[level, 1]
    deeper = s.levels[min(level + 1, last)]
    saving, credit = _WORD_COST * (deeper[1] - deeper[0] - end + first), _CREDIT
    shared, packed = s.label[left] if s.label[left] == s.label[right - 1] else -1, False
    for top in range(rows[0], rows[1], HEIGHT):
        bottom = min(top + HEIGHT, rows[1])
        if s.label[np.uint64(top)] == shared and s.label[bottom - 1] == shared:
            continue
        if credit < 0:
            return top
        if not packed:
            pack_panel(s.words, left, first, end, scratch.panel)
            packed = True
        multiply(s.words, top, first, end, scratch.panel, scratch.dots)
        credit = min(credit + saving, _CREDIT)
        if not _bound_tile(s, limit, level, cells, top, left, scratch.dots, scratch.near_lines):
            continue
        for i in range(top, bottom):
            near = scratch.near[np.uint64(i - top)]
            while near:
                j = left + first_bit(near)
                near &= near - 1
                if j >= right:
                    break
                if j <= i or s.label[np.uint64(j)] == s.label[np.uint64(i)]:
                    continue
                if level == last or _passes_in_full(s, limit, i, j):
                    admit(goal, s, limit, i, j)
                else:
                    credit -= _PAIR_COST
    return rows[1]


def sweep(goal: Any, s: Screen, within: Floats, part: tuple[int, int], job: Job) -> None:
    """Admit each pair with two labels whose score may be at most either item's `within`.

    An item with a negative one asks for nothing. The screen must have such items `later`.
    """
    n, (first, end) = len(s.item), s.levels[-1].tolist()
    limit, asks = np.zeros(n + SPARE, np.float32), within[s.item] >= 0
    with np.errstate(over="ignore"):
        limit[:n] = in_units(s, within[s.item])
    blocks, most = [], min(max(n // 6, 8 * WIDTH), _BLOCK)
    for cell in np.split(np.arange(n), np.flatnonzero(np.diff(s.cell) | np.diff(asks)) + 1):
        size = -(-len(cell) // (-(-len(cell) // most) * WIDTH)) * WIDTH
        blocks += spans(int(cell[-1]) + 1, size, int(cell[0]))
    # If no pair of a slice could be ruled out, it would still end within a second.
    width = max(64 * SLICE // (_BLOCK * (end - first)) // WIDTH, 1) * WIDTH

    own = threading.local()

    def visit(rows: Span, columns: Span) -> None:
        if not (asks[rows[0]] or asks[columns[0]]):
            return
        if not hasattr(own, "scratch"):
            own.scratch = _new_scratch(end - first)
        for some in spans(columns[1], width, columns[0]):
            job.check()
            _sweep(goal, s, limit, rows, some, own.scratch)

    cells = s.cell[[start for start, _ in blocks]]
    visit_blocks(blocks, part, visit, job, s.between[np.ix_(cells, cells)])
