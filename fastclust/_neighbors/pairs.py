"""All pairs of items, in blocks: the unit of work for threads and for a cluster."""

import threading
from collections import deque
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
    A visit updates the lists of both its blocks, so no other visit to either runs beside it.
    """
    count, each = len(blocks), np.arange(len(blocks))
    others = (each[:, None] + each) % count
    if gaps is not None:
        nearest = np.take_along_axis(gaps, others, axis=1).argsort(axis=1, kind="stable")
        others = np.take_along_axis(others, nearest, axis=1)
    pairs = (np.minimum(others.T, each) * count + np.maximum(others.T, each)).ravel()
    pairs = pairs[np.sort(np.unique(pairs, return_index=True)[1])]
    waiting = deque(divmod(pair, count) for pair in pairs[part[0] :: part[1]].tolist())
    busy: set[int] = set()
    freed = threading.Condition()

    def first_free() -> tuple[int, int] | None:
        # Taking them strictly in order would queue the threads behind a block that many are near.
        return next((pair for pair in waiting if busy.isdisjoint(pair)), None)

    def run(_: int) -> None:
        with freed:
            while (pair := first_free()) is None:
                freed.wait()
            waiting.remove(pair)
            busy.update(pair)
        try:
            visit(blocks[pair[0]], blocks[pair[1]])
        finally:
            with freed:
                busy.difference_update(pair)
                freed.notify_all()

    job.map("neighbours", run, range(len(waiting)))
