"""The mean Euclidean distances between large clusters, in one pass that stores no pair's.

In few columns nearly all of that is square roots. The processor's unit for them works beside its
multipliers, so a third of the roots are found by multiplying, which saves a fifth of the time.
"""

from typing import NamedTuple

import numpy as np

from ..._distance.metrics.differences import FusedSquares
from ..._distance.points import Points
from ..._distance.scale import without_constants
from ..._distance.source import Source, condensed_starts
from ..._distance.stored import Stored
from ..._distance.tile import split
from ..._distance.views import PointsView, measure
from ..._runtime.arrays import Floats, Ints, read_only
from ..._runtime.elementary import sqrt_by_products
from ..._runtime.jit import compile_quickly, kernel
from ..._runtime.job import SLICE, Job, spans
from ..._runtime.simd import LANES, load, multiply_add, sqrt, total
from .reduction import by_cluster

# The source's scale leaves room for this factor, with which no square is subnormal.
_ENLARGED = 8


class _Clusters(NamedTuple):
    """Each cluster's items are together, and are padded to whole panels with no weight."""

    points: Points
    weight: Floats
    start: Ints  # by cluster, and then the end
    items: Ints  # by cluster: how many it has


@kernel
def _add_rows(
    points: PointsView, top: int, own: Floats, start: Ints, weight: Floats, means: Floats
) -> None:
    """Add to each mean what the rows from `top` on give. Their `own` weights come in threes.

    The last three may run past their cluster, with no weight. A tile's fourth row is never used, so
    it is not computed.
    """
    compile_quickly()
    for b in range(len(means)):
        mean = zero = load(weight, 0) * 0.0
        for panel in range(start[b] // LANES, start[b + 1] // LANES):
            sums = zero
            for r in range(len(own)):
                i = top + 3 * r
                squares = split(measure(points, ((i, i + 1, i + 2, i + 2), points.panels, panel)))
                third = multiply_add(sqrt_by_products(squares[2]), own[r, 2], sums)
                sums = third + multiply_add(
                    sqrt(squares[0]), own[r, 0], sqrt(squares[1]) * own[r, 1]
                )
            mean = multiply_add(sums, load(weight, panel * LANES), mean)
        means[b] += total(mean) / _ENLARGED


def _row_of_means(clusters: _Clusters, a: int, job: Job) -> Floats:
    """From cluster a to all later ones."""
    points, weight, start, items = clusters
    first, means = int(start[a]), np.zeros(len(items) - a - 1)
    for top, end in spans(first + int(items[a]), 3 * (SLICE // points.n + 1), first):
        job.check()
        own = np.append(weight[top:end], np.zeros((top - end) % 3)).reshape(-1, 3)
        _add_rows(points.view, top, own, start[a + 1 :], weight, means)
    return means


def mean_matrix(source: Source, weight: Floats, sets: Ints, live: Ints, job: Job) -> Source:
    """Between the clusters of the items `live`. `weight` is each item's within its set."""
    label, order = by_cluster(sets, live)
    count = np.bincount(label[order])
    padding = -count % LANES
    ends = np.repeat(count.cumsum(), padding)
    position = source.embedding(np.insert(order, ends, order[ends - 1]))[0]
    points = Points(FusedSquares, _ENLARGED * without_constants(position))
    start = np.append(0, (count + padding).cumsum())
    shared = _Clusters(points, np.insert(weight[order], ends, 0.0), start, count)
    m = len(live)
    out, first = np.empty(m * (m - 1) // 2), condensed_starts(m)

    def keep(a: int, means: Floats) -> None:
        out[first[a] + a + 1 : first[a] + m] = means

    job.fan_out("cluster distances", _row_of_means, shared, range(m - 1), points.pass_cost, keep)
    return Stored(read_only(out), first)
