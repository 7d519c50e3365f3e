"""The means of flat clusters, where the metric has a space for them."""

from typing import NamedTuple

import numpy as np

from .._runtime.arrays import Floats, Ints


class Means(NamedTuple):
    """For rows that come cluster by cluster."""

    starts: Ints  # by cluster: its first row
    sizes: Floats  # by cluster: the sum of its weights
    position: Floats
    squares: Floats  # by row: its squared gap to its cluster's mean


def means_of(position: Floats, labels: Ints, weights: Floats) -> Means:
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    counts, sizes = np.diff(starts, append=len(labels)), np.add.reduceat(weights, starts)
    # Gaps to a member, so that a tight cluster far from the origin keeps its digits.
    gaps = position - position[starts].repeat(counts, axis=0)
    shift = np.add.reduceat(gaps * (weights / sizes.repeat(counts))[:, None], starts)
    gaps -= shift.repeat(counts, axis=0)
    return Means(starts, sizes, position[starts] + shift, np.einsum("ij,ij->i", gaps, gaps))
