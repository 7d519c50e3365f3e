"""SciPy's distance between two clusters, to its last bit, without SciPy's matrix.

That value depends only on the distances between their rows, and on the order in which their parts
merged. So it can be worked out again: undo the later merge, find the distances of its two parts to
the other cluster, and apply the update. That reads each pair of their rows, which is cheap, since
it is small clusters that tie.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._distance.source import Source
from ..._distance.views import View, distance
from ..._runtime.arrays import Floats, Ints
from ..._runtime.jit import helper, kernel, subroutine
from ..._runtime.job import SLICE, Job
from ..rules import Method, Rule, update

MADE, WORK = range(2)
# Pairs of rows that may be read, for each row. Rounded data need under 10, and a full grid 50. At
# 10,000 rows, reading this many one at a time takes a tenth of the matrix engine's usual time.
_MOST_PAIRS = 150
_LONGEST_WAIT = 16  # pauses' worth of pairs for one distance, during which Ctrl-C is not heard


class History(NamedTuple):
    """The merges so far, in SciPy's order. Nodes are numbered as in a linkage matrix."""

    source: View
    rule: Rule
    state: Ints  # the nodes made, and the pairs of rows read
    most_work: int
    pause: int  # the pairs to read between two chances for Ctrl-C
    node: Ints  # by SciPy's slot
    parts: Ints  # by node
    size: Floats  # by node
    height: Floats  # by node: SciPy's, or NaN until it is needed
    calls: Ints  # scratch, by depth: two nodes, and how many of three distances are asked for
    found: Floats  # scratch, by depth: the first two


def new_history(source: Source, method: Method) -> History:
    n, pause = source.n, SLICE // (source.features + 12)
    return History(
        source=source.pair_view,
        rule=method.rule,
        state=np.array([n, 0]),
        most_work=_MOST_PAIRS * n,
        pause=pause,
        node=np.arange(n),
        parts=np.empty((2 * n - 1, 2), np.int64),
        size=np.ones(2 * n - 1),
        height=np.full(2 * n - 1, math.nan),
        calls=np.empty((n + 1, 3), np.int64),
        found=np.empty((n + 1, 2)),
    )


@helper
def remember(h: History, x: int, y: int, height: float) -> None:
    """Note that the clusters in two of SciPy's slots merge, at its height or NaN."""
    node = h.state[MADE]
    h.parts[node, 0], h.parts[node, 1], h.height[node] = h.node[x], h.node[y], height
    h.size[node] = h.size[h.node[x]] + h.size[h.node[y]]
    h.node[max(x, y)], h.state[MADE] = node, node + 1


@subroutine
def scipy_distance(h: History, first: int, second: int) -> float:
    """Between two nodes that were live at the same time. NaN if it would take too long."""
    n, calls, found = len(h.node), h.calls, h.found
    depth, value, last = 0, 0.0, min(h.state[WORK] + _LONGEST_WAIT * h.pause, h.most_work)
    calls[0, 0], calls[0, 1], calls[0, 2] = max(first, second), min(first, second), 0
    while depth >= 0:
        later, other, asked = calls[depth, 0], calls[depth, 1], calls[depth, 2]
        if later < n:
            value, depth = distance(h.source, other, later), depth - 1
            h.state[WORK] += 1
            if h.state[WORK] > last:
                return math.nan
            continue
        x, y = h.parts[later, 0], h.parts[later, 1]
        if asked == 3:
            h.height[later] = value
        elif asked:
            found[depth, asked - 1] = value
        if asked < 2 or (asked == 2 and math.isnan(h.height[later])):
            a, b = (x, other) if asked == 0 else (y, other) if asked == 1 else (x, y)
            calls[depth, 2], depth = asked + 1, depth + 1
            calls[depth, 0], calls[depth, 1], calls[depth, 2] = max(a, b), min(a, b), 0
            continue
        to_x, to_y = found[depth, 0], found[depth, 1]
        value = update(h.rule, to_x, to_y, h.height[later], h.size[x], h.size[y], h.size[other])
        depth -= 1
    return value


@kernel
def _find_heights(h: History, nodes: Ints) -> int:
    """Returns how many of the nodes now have a height, or -1."""
    pause = h.state[WORK] + h.pause
    for at, node in enumerate(nodes):
        if h.state[WORK] > pause:
            return at
        if math.isnan(h.height[node]):
            h.height[node] = scipy_distance(h, h.parts[node, 0], h.parts[node, 1])
        if math.isnan(h.height[node]):
            return -1
    return len(nodes)


def find_heights(h: History, nodes: Ints, job: Job) -> bool:
    """Work out the heights of these nodes. False if that would take too long."""
    return job.resume("ties", len(nodes), _find_heights, h, nodes)
