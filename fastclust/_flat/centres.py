"""The means of flat clusters, where the metric has a space for them."""

from typing import NamedTuple

import numpy as np

from .._runtime.arrays import Floats, Ints


class Means(NamedTuple):
    """For rows that come cluster by cluster."""

    starts: Ints  # by cluster: its first row
    sizes: Ints
    position: Floats
    squares: Floats  # by row: its squared gap to its cluster's mean


def means_of(position: Floats, labels: Ints) -> Means:
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    sizes = np.diff(starts, append=len(labels))
    # Gaps to a member, so that a tight cluster far from the origin keeps its digits.
    gaps = position - position[starts].repeat(sizes, axis=0)
    shift = np.add.reduceat(gaps, starts) / sizes[:, None]
    gaps -= shift.repeat(sizes, axis=0)
    return Means(starts, sizes, position[starts] + shift, np.einsum("ij,ij->i", gaps, gaps))
