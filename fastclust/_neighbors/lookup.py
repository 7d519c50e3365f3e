"""The neighbours of one centre at a time, while centres merge: from a kd-tree or from a screen."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._distance.views import View, measure
from .._runtime.arrays import Floats, Ints
from .._runtime.jit import generic, helper
from .._runtime.job import Job
from .._runtime.simd import LANES, maximum, prefetch, store
from .cells import Pivots
from .centres import Centres, centre_score
from .codes import ROUNDING, Screen, code, least_numerator, locate
from .kdtree import KdTree, build_kdtree, note_merge
from .lists import Lists, clear, finish, offer
from .screen import build_screen, new_directions
from .walk import new_trail, walk


class _InTree(NamedTuple):
    tree: KdTree
    trail: Floats


class _OnScreen(NamedTuple):
    """Only the level with all the columns is kept up to date."""

    screen: Screen
    codes: Ints  # the screen's words, as bytes
    to_pivots: View
    place: Ints  # by centre
    gone: Ints  # by place
    live: Ints  # the places that were not gone at the last search, and then -1
    gaps: Floats  # scratch
    direction: Floats  # scratch


def new_lookup(centres: Centres, walks: bool, job: Job) -> Any:
    if walks:
        return _InTree(build_kdtree(centres), new_trail())
    s = build_screen(centres, job)
    return _OnScreen(
        screen=s,
        codes=s.words.view(np.int8),
        to_pivots=Pivots(s.pivots).view(centres.position),
        place=s.item.argsort(),
        gone=np.zeros(centres.n, np.bool_),
        live=np.append(np.arange(centres.n), np.full(LANES, -1)),
        gaps=np.empty(len(s.pivots) + LANES),
        direction=new_directions(1, centres.position.shape[1])[0],
    )


@generic
def follow(lookup: Any, centres: Centres, kept: int, gone: int) -> Any:
    """Take note that a centre has changed, and that another, unless it is the same, has gone."""


@generic
def look_up(lookup: Any, centres: Centres, item: int, lists: Lists, exact: bool) -> Any:
    """List afresh a centre's nearest, with lower bounds on their heights unless `exact`."""


@follow.register
def _follow_in_tree(lookup: _InTree, centres: Centres, kept: int, gone: int) -> None:
    note_merge(lookup.tree, centres, kept, gone)


@look_up.register
def _walk(lookup: _InTree, centres: Centres, item: int, lists: Lists, exact: bool) -> None:
    walk(lookup.tree, centres.position, item, math.inf, lists, lookup.trail)


@follow.register
def _code_again(lookup: _OnScreen, centres: Centres, kept: int, gone: int) -> None:
    s, place, view = lookup.screen, lookup.place[kept], lookup.to_pivots
    lookup.gone[lookup.place[gone]] = gone != kept
    for panel in range(len(view.panels)):
        store(lookup.gaps, panel * LANES, measure(view, (kept, view.panels, panel)))
    length = locate(s, place, centres, kept, lookup.gaps, lookup.direction)
    levels = len(s.levels) - 1, len(s.levels)
    code(s, place, lookup.direction, length, levels, lookup.codes[place])


@helper
def _fetch(s: Screen, place: int) -> None:
    width = s.words.shape[1]
    for word in range(s.levels[len(s.levels) - 1, 0], width, 16):
        prefetch(s.words, place * width + word)


@look_up.register
def _scan(lookup: _OnScreen, centres: Centres, item: int, lists: Lists, exact: bool) -> None:
    s, live, own = lookup.screen, lookup.live, lookup.place[item]
    clear(lists, item, math.inf)
    at = kept = np.uint64(0)
    unit, one = s.unit * (1 - 4 * ROUNDING), np.uint64(1)
    while live[at] >= 0:
        place, at = live[at], at + one
        _fetch(s, live[at + np.uint64(LANES - 2)])
        if lookup.gone[np.uint64(place)]:
            continue
        live[kept], kept = place, kept + one
        least = maximum(least_numerator(s, own, place), 0.0) * unit
        inverse_mass = s.inverse_mass[np.uint64(own)] + s.inverse_mass[np.uint64(place)]
        if least <= lists.limit[np.uint64(item)] * inverse_mass and place != own:
            other = s.item[place]
            score = centre_score(centres, item, other) if exact else least / inverse_mass
            offer(lists, item, other, score)
    live[kept] = -1
    finish(lists, item, centres.unit)
