"""Numbering flat clusters by their size."""

from typing import Any

import numpy as np

from .._runtime.arrays import Floats, Ints


def largest_first(sets: Ints, weights: Floats | None = None, min_size: int = 1) -> tuple[Ints, Any]:
    """Each row's label from 0, or -1 in a set under `min_size`; and the size for each label.

    Sets of equal size keep the order of their numbers.
    """
    sizes = np.bincount(sets, weights)
    # The default keeps every cluster, however light its rows are.
    kept = np.count_nonzero(sizes >= min_size) if min_size > 1 else len(sizes)
    order = (-sizes).argsort(kind="stable")[:kept]
    rank = np.full(len(sizes), -1)
    rank[order] = np.arange(len(order))
    return rank[sets], sizes[order]
