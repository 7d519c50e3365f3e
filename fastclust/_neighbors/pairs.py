"""All pairs of items, in blocks: the unit of work for threads and for a cluster."""

import threading
from collections.abc import Callable

from .._runtime.job import Job, Span


def visit_blocks(
    blocks: list[Span], part: tuple[int, int], visit: Callable[[Span, Span], None], job: Job
) -> None:
    """Call visit(rows, columns) on every part[1]-th block on or above the diagonal, from part[0].

    A block updates the lists of both its rows and its columns, so it holds the lock of each.
    """
    count = len(blocks)
    locks = [threading.RLock() for _ in range(count)]

    def run(task: int) -> None:
        # By diagonals, so that blocks which run together seldom share a lock.
        offset, first = divmod(task, count)
        i, j = sorted((first, (first + offset) % count))
        with locks[i], locks[j]:
            visit(blocks[i], blocks[j])

    job.map("neighbours", run, range(part[0], count * (count + 1) // 2, part[1]))
