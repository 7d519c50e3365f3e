"""All pairs of items, in blocks: the unit of work for threads and for a cluster."""

import threading
from collections.abc import Callable

import numpy as np

from .._runtime.arrays import Floats
from .._runtime.job import Job, Span


def visit_blocks(
    blocks: list[Span],
    part: tuple[int, int],
    visit: Callable[[Span, Span], None],
    job: Job,
    gaps: Floats | None = None,
) -> None:
    """Call visit(rows, columns) on every part[1]-th pair of blocks, from part[0].

    Each block meets those at the least `gaps` from it first, so that lists soon get good limits.
    A visit updates the lists of both its rows and its columns, so it holds the lock of each.
    """
    count, each = len(blocks), np.arange(len(blocks))
    others = (each[:, None] + each) % count
    if gaps is not None:
        nearest = np.take_along_axis(gaps, others, axis=1).argsort(axis=1, kind="stable")
        others = np.take_along_axis(others, nearest, axis=1)
    # In turns, so that visits which run together seldom share a lock.
    pairs = (np.minimum(others.T, each) * count + np.maximum(others.T, each)).ravel()
    pairs = pairs[np.sort(np.unique(pairs, return_index=True)[1])]
    locks = [threading.RLock() for _ in blocks]

    def run(pair: int) -> None:
        i, j = divmod(pair, count)
        with locks[i], locks[j]:
            visit(blocks[i], blocks[j])

    job.map("neighbours", run, pairs[part[0] :: part[1]].tolist())
