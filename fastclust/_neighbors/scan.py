"""Exact neighbours under any metric, or from stored distances, by reading every pair once."""

from typing import Any

import numpy as np

from .._distance.scale import just_above
from .._distance.source import Source
from .._runtime.arrays import Floats, Ints
from .._runtime.jit import kernel
from .._runtime.job import Job, Span, spans
from .._runtime.simd import LANES, bits, first_bit, load, maximum, prefetch
from .lists import Lists, new_lists, offer
from .pairs import visit_blocks


@kernel
def scan_block(
    data: Floats, start: Ints, top: int, columns: Span, label: Floats, lists: Lists
) -> None:
    """Offer each pair of a block to both its items, unless they have the same label."""
    left, right = columns
    for r in range(len(start)):
        i, base = top + r, start[r]
        ahead = start[min(r + 1, len(start) - 1)]
        for j in range(max(left, i + 1), right, LANES):
            if j + LANES <= right:
                prefetch(data, ahead + j)
                near = load(data, base + j) <= maximum(load(lists.limit, j), lists.limit[i])
                close = bits(near & (load(label, j) != label[i]))
            else:
                close = (1 << right - j) - 1
            while close:
                other = j + first_bit(close)
                close &= close - 1
                if label[other] != label[i]:
                    for item, neighbor in ((i, other), (other, i)):
                        offer(lists, item, neighbor, np.float64(data[base + other]))


def scan_part(
    source: Source, part: tuple[int, int], job: Job, k: int, labels: Ints | None, within: Any
) -> Lists:
    n = source.n
    lists = new_lists(n, k)
    lists.limit[:n] = just_above(float(np.max(within)))
    label = np.arange(n, dtype=np.float64) if labels is None else labels.astype(np.float64)

    def visit(rows: Span, columns: Span) -> None:
        for strip, part in source.blocks(rows, columns):
            job.check()
            scan_block(*source.block(np.arange(*strip), part), strip[0], part, label, lists)

    visit_blocks(spans(n, min(max(n // 64 * 8, 256), 2048)), part, visit, job)
    return lists
