"""Each cluster's row of least summed distance to the others."""

import numpy as np

from .._distance.source import Geometry
from .._runtime.arrays import Floats, Ints
from .._runtime.job import SLICE, Job, spans
from .centres import means_of
from .rows import Rows, batches, map_parts

_BATCH = 64  # rows of small clusters, whose distances are computed together


def find_medoids(rows: Rows, labels: Ints, count: int, job: Job) -> Ints:
    """Of rows whose sums are equal but for rounding, the first wins."""
    cost, whole = np.zeros(rows.n), rows.whole(job) if rows.stored else None

    def costs(items: Ints, job: Job) -> Floats:
        own, weights = labels[items], rows.weights_of(items)
        if rows.geometry is Geometry.SQUARED_GAPS:  # the sum grows with the gap to the mean
            return means_of(rows.part(items).embedding()[0], own, weights).squares
        block = (
            whole.rectangle(items) if whole else rows.part(items).rectangle(np.arange(len(items)))
        )

        def sums(span: tuple[int, int]) -> Floats:
            some = slice(*span)
            others = (own[some, None] == own) & (items[some, None] != items)
            return (block(span, len(items)) * (weights / weights.max())).sum(axis=1, where=others)

        strips = spans(len(items), SLICE // 64 // len(items) + 4)
        return np.concatenate(job.map("medoids", sums, strips))

    # Of one row, or of two that weigh the same, the first will do.
    needed = np.bincount(labels + 1)[labels + 1] > (1 if rows.weights else 2)
    parts = batches(np.where(needed, labels, -1), _BATCH)
    for items, values in zip(parts, map_parts("medoids", costs, parts, job)):
        cost[items] = values
    kept = np.flatnonzero(labels >= 0)
    least, medoids = np.full(count, np.inf), np.full(count, rows.n)
    np.minimum.at(least, labels[kept], cost[kept])
    best = kept[cost[kept] <= least[labels[kept]] * (1 + 1e-12)]
    np.minimum.at(medoids, labels[best], best)
    return medoids
