"""The neighbours of one centre at a time, while centres merge: from a kd-tree or from a screen."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._distance.tile import aligned_zeros
from .._distance.views import View, measure
from .._runtime.arrays import Floats, Ints
from .._runtime.jit import generic, kernel, wide
from .._runtime.job import Job
from .._runtime.simd import LANES, first_bit, load_line, maximum, minimum, store
from .cells import Pivots
from .centres import Centres, Subset, centre_score
from .codes import (
    LINE,
    ROUNDING,
    Screen,
    code,
    in_units,
    least_numerator,
    locate,
    may_be_near,
    terms,
)
from .kdtree import KdTree, note_merge
from .lists import Lists, clear, finish, offer
from .products import WIDTH, correct, multiply_row, pack_panel, panel_shape, set_column
from .screen import build_screen, new_directions
from .walk import new_trail, walk


class _InTree(NamedTuple):
    tree: KdTree
    trail: Floats


class _OnScreen(NamedTuple):
    """Centres stay in their cells, and only the level with all the columns is kept up to date."""

    screen: Screen
    codes: Ints  # the screen's words, as bytes
    to_pivots: View
    place: Ints  # by centre
    panels: Ints  # of WIDTH places each
    live: Ints  # by panel: a bit for each place
    dots: Floats  # scratch
    gaps: Floats  # scratch
    direction: Floats  # scratch


@kernel
def _pack_all(words: Ints, first: int, end: int, panels: Ints) -> None:
    for at in range(len(panels)):
        pack_panel(words, at * WIDTH, first, end, panels[at])


def new_lookup(centres: Centres, tree: KdTree | None, job: Job, live: Ints | None = None) -> Any:
    """`tree` is theirs, if they have one that prunes. If not, only the `live` ones are coded."""
    if tree:
        return _InTree(tree, new_trail())
    live = np.arange(centres.n) if live is None else live
    s = build_screen(Subset(centres, live), job)
    s, place = s._replace(item=live[s.item]), np.empty(centres.n, np.int64)
    place[s.item] = np.arange(len(live))
    (first, end), count = s.levels[-1], -(-len(live) // WIDTH)
    panels = aligned_zeros((count, *panel_shape(end - first)), np.int32)
    _pack_all(s.words, first, end, panels)
    return _OnScreen(
        screen=s,
        codes=s.words.view(np.uint8),
        to_pivots=Pivots(s.pivots).view(centres.position),
        place=place,
        panels=panels,
        live=np.packbits(np.arange(count * WIDTH) < len(live), bitorder="little").view(np.int64),
        dots=np.empty(WIDTH, np.float32),
        gaps=np.empty(len(s.pivots) + LANES),
        direction=new_directions(1, centres.position.shape[1])[0],
    )


@generic
def follow(lookup: Any, centres: Centres, kept: int, gone: int) -> Any:
    """Take note that a centre has changed, and that another, unless it is the same, has gone."""


@generic
def look_up(lookup: Any, centres: Centres, item: int, lists: Lists, exact: bool) -> Any:
    """List afresh a centre's nearest, with lower bounds on their heights unless `exact`.

    Returns the work done, in leaves of a tree.
    """


@follow.register
def _follow_in_tree(lookup: _InTree, centres: Centres, kept: int, gone: int) -> None:
    note_merge(lookup.tree, centres, kept, gone)


@look_up.register
def _walk(lookup: _InTree, centres: Centres, item: int, lists: Lists, exact: bool) -> int:
    return walk(lookup.tree, centres, item, math.inf, lists, lookup.trail)


@follow.register
def _code_again(lookup: _OnScreen, centres: Centres, kept: int, gone: int) -> None:
    s, place, view = lookup.screen, lookup.place[kept], lookup.to_pivots
    if gone != kept:
        lookup.live[lookup.place[gone] // WIDTH] &= ~(1 << lookup.place[gone] % WIDTH)
    for panel in range(len(view.panels)):
        store(lookup.gaps, panel * LANES, measure(view, (kept, view.panels, panel)))
    length = locate(s, place, centres, kept, lookup.gaps, lookup.direction)
    last = len(s.levels) - 1
    code(s, place, lookup.direction, length, (last, last + 1), lookup.codes[place])
    first, end, panel = s.levels[last, 0], s.levels[last, 1], lookup.panels[place // WIDTH]
    set_column(s.words, place, first, end, panel, place % WIDTH)
    correct(panel, end - first)


@look_up.register
def _scan(lookup: _OnScreen, centres: Centres, item: int, lists: Lists, exact: bool) -> int:
    s, own, count = lookup.screen, lookup.place[item], len(lookup.panels)
    last, cell, unit = len(s.levels) - 1, wide(s.cell[own]), s.unit * (1 - 4 * ROUNDING)
    first, end, row = s.levels[last, 0], s.levels[last, 1], terms(s, last, cell, own)
    clear(lists, item, math.inf)
    for turn in range(count):
        # Its own cell comes first, which soon gives a good limit.
        panel = own // WIDTH + turn - count * (own // WIDTH + turn >= count)
        left, near, limit = panel * WIDTH, 0, in_units(s, lists.limit[np.uint64(item)])
        base = s.base[s.cell[left], own]  # the least for the panel's cells, which are seldom two
        for pivot in range(s.cell[left], s.cell[min(left + WIDTH, len(s.cell)) - 1]):
            base = minimum(base, s.base[pivot + 1, own])
        multiply_row(s.words, own, first, end, lookup.panels[panel], lookup.dots)
        for c in range(0, WIDTH, LINE):
            columns, dots = terms(s, last, cell, left + c), load_line(lookup.dots, c)
            near |= may_be_near(row, base, columns, dots, limit) << c
        near &= lookup.live[panel]
        while near:
            place, near = left + first_bit(near), near & (near - 1)
            if place == own:
                continue
            other, least = s.item[place], least_numerator(s, own, place, lookup.dots[place - left])
            least = maximum(least, 0.0) * unit / (s.inverse_mass[own] + s.inverse_mass[place])
            if least <= lists.limit[item]:
                offer(lists, item, other, centre_score(centres, item, other) if exact else least)
    finish(lists, item, centres.unit)
    return count // 2 + 1
