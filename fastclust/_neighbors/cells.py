"""Grouping points around a few pivots, so that each can be described by a short offset.

Any pivots give right answers. These are reproducible to the bit, because the machines of a cluster
each work out the cells for themselves and must agree.
"""

import numpy as np

from .._distance.metrics.differences import SquaredEuclidean
from .._distance.scale import typical_row
from .._distance.tile import pack
from .._distance.views import View, fill
from .._runtime.arrays import Floats, Ints, read_only

_MOST_CELLS = 64
_LEAST_ROWS = 768  # in a cell, on average
SAMPLE_PER_CELL = 48


def count_cells(n: int) -> int:
    return min(max(n // _LEAST_ROWS, 1), _MOST_CELLS)


def evenly(n: int, count: int) -> Ints:
    """At most `count` of the numbers below n, evenly spread."""
    return np.linspace(0, n - 1, min(n, count)).astype(np.int64)


class Pivots:
    def __init__(self, position: Floats) -> None:
        self.position, self._panels = position, pack(position)

    def view(self, rows: Floats) -> View:
        """What measures the squared gaps from these rows to the panels of pivots."""
        return SquaredEuclidean(read_only(rows), self._panels, rows.shape[1], None, 0.0)

    def squared_gaps(self, rows: Floats) -> Floats:
        """From each row to each pivot."""
        count = len(self.position)
        out = np.empty(len(rows) * count)
        fill(self.view(rows), 0, 0, count, out, np.arange(0, len(out), count), False)
        return out.reshape(-1, count)


def choose_pivots(sample: Floats, count: int) -> Pivots:
    """One step of k-medians, which no outlier can pull away.

    Half the seeds are spread over the rows, to follow their bulk. The rest are each the farthest
    from those before (Gonzalez 1985), so that no group far from the others goes without.
    """
    if count == 1:
        return Pivots(typical_row(sample)[None])
    some = sample[evenly(len(sample), 6 * count)]
    gaps, seeds = Pivots(some).squared_gaps(some), evenly(len(some), -(-count // 2)).tolist()
    nearest = gaps[seeds].min(axis=0)
    while len(seeds) < count:
        seeds.append(nearest.argmax())
        nearest = np.minimum(nearest, gaps[seeds[-1]])
    cell = Pivots(some[seeds]).squared_gaps(sample).argmin(axis=1)
    return Pivots(np.array([typical_row(sample[cell == c]) for c in np.unique(cell)]))
