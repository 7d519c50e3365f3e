"""The cut's first stage: finding, from the bottom up, the branches that are clusters.

A basic branch lists its leaves in the order in which they joined, and the first few are its core.
Where two branches meet, a basic one that is too small, too scattered or too little apart is taken
into the other. Otherwise the two form a composite branch, and both stay as they are.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._distance.source import Source
from ..._distance.views import View, distance
from ..._runtime.arrays import Floats, Ints
from ..._runtime.jit import helper, kernel, subroutine
from ..._runtime.job import SLICE, Job
from ..._tree.tree import Tree

NONE = -1
_ROW, _WORK = range(2)
_KEPT, _TOO_SMALL, _SHAPELESS = range(3)


class Limits(NamedTuple):
    size: int  # the least
    scatter: float  # the greatest mean distance within a core
    gap: float  # the least, from that mean up to where the branch is attached
    floor: float  # branches that meet below this height never stay apart
    ceiling: float  # merges above this are ignored


class Branches(NamedTuple):
    """A branch goes by the row of the tree that began it."""

    state: Ints
    of_row: Ints  # the branch that a row's merge belongs to
    leaves: Ints  # how many a basic branch has; 0 for a composite one
    first: Ints  # of those leaves
    last: Ints
    fate: Ints
    attached: Floats  # the height at which it met a branch that it stayed apart from
    following: Ints  # by leaf: the next in its branch
    host: Ints  # by leaf: the composite branch that took it in, or NONE
    cluster: Ints  # by leaf: its branch, if that is a cluster, or NONE
    party: Ints  # by leaf: its branch, if that failed only for its size or height, or NONE


@subroutine
def _scatter(source: View, b: Branches, branch: int, least_size: int) -> float:
    count, base = b.leaves[branch], least_size / 2 + 1
    core = int(base + math.sqrt(count - base)) if base < count else count
    total, p = 0.0, b.first[branch]
    for place in range(core - 1):
        q = b.following[p]
        for _ in range(place + 1, core):
            total, q = total + distance(source, p, q), b.following[q]
        p = b.following[p]
    b.state[_WORK] += core * core // 2
    return 2 * total / (core * (core - 1))


@helper
def _judge(source: View, b: Branches, branch: int, height: float, limits: Limits) -> int:
    if not b.leaves[branch]:
        return _KEPT
    scatter = _scatter(source, b, branch, limits.size)
    if scatter > limits.scatter or height - scatter < limits.gap:
        return _SHAPELESS
    return _TOO_SMALL if b.leaves[branch] < limits.size or height < limits.floor else _KEPT


@helper
def _mark(b: Branches, leaf: int, count: int, marks: Ints, value: int) -> None:
    for _ in range(count):
        marks[leaf], leaf = value, b.following[leaf]


@helper
def _take_in(b: Branches, branch: int, first: int, last: int, count: int) -> None:
    if b.leaves[branch]:
        b.following[b.last[branch]], b.last[branch] = first, last
        b.leaves[branch] += count
    else:
        _mark(b, first, count, b.host, branch)


@helper
def _meet(source: View, tree: Tree, b: Branches, row: int, limits: Limits) -> int:
    """Returns the branch that the merge belongs to."""
    n, height = len(b.host), tree.height[row]
    x, y = min(tree.left[row], tree.right[row]), max(tree.left[row], tree.right[row])
    if y < n:
        b.first[row], b.last[row], b.following[x], b.leaves[row] = x, y, y, 2
        return row
    if x < n:
        _take_in(b, b.of_row[y - n], x, x, 1)
        return b.of_row[y - n]
    x, y = (x, y) if tree.size[x] <= tree.size[y] else (y, x)
    one, other = b.of_row[x - n], b.of_row[y - n]
    for _ in range(2):  # the smaller is judged first
        b.fate[one] = _judge(source, b, one, height, limits)
        if b.fate[one] != _KEPT:
            _take_in(b, other, b.first[one], b.last[one], b.leaves[one])
            return other
        one, other = other, one
    b.attached[one] = b.attached[other] = height
    return row


@kernel
def _grow(source: View, tree: Tree, b: Branches, limits: Limits, rows: int, budget: int) -> int:
    """Go up through the rows, and then again to mark the leaves. Returns the steps so far."""
    b.state[_WORK] = 0
    while b.state[_ROW] < 2 * rows and b.state[_WORK] < budget:
        row = b.state[_ROW] % rows
        if b.state[_ROW] < rows:
            b.of_row[row] = _meet(source, tree, b, row, limits)
        elif b.fate[row] == _TOO_SMALL:
            _mark(b, b.first[row], b.leaves[row], b.party, row)
        elif b.fate[row] == _KEPT and b.leaves[row] >= limits.size:
            scatter = _scatter(source, b, row, limits.size)
            if scatter < limits.scatter and b.attached[row] - scatter > limits.gap:
                _mark(b, b.first[row], b.leaves[row], b.cluster, row)
        b.state[_ROW] += 1
        b.state[_WORK] += 1
    return b.state[_ROW]


def find_branches(source: Source, tree: Tree, limits: Limits, job: Job) -> Branches:
    """The tree's heights must be in order, and in the source's units."""
    n, rows = tree.n, int(np.count_nonzero(tree.height <= limits.ceiling))
    of_row, count, first, last, fate = np.zeros((5, rows), np.int64)
    following, host, cluster, party = np.full((4, n), NONE)
    by_branch = of_row, count, first, last, fate, np.full(rows, limits.ceiling)
    b = Branches(np.zeros(2, np.int64), *by_branch, following, host, cluster, party)
    if rows >= limits.size:
        budget = SLICE // (source.features + 16)
        job.resume("branches", 2 * rows, _grow, source.pair_view, tree, b, limits, rows, budget)
    return b
