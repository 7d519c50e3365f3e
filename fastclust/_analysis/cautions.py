"""Signs that the clusters of a cut should not be taken at face value."""

import numpy as np

from .._runtime.arrays import Floats, Ints
from .choose_k import ChosenK
from .sampled import K_MAX
from .structure import only_splits_off

_FEW_ROWS = 15


def cluster_sizes(labels: Ints) -> list[int]:
    """The number of rows with each label, from 1."""
    return np.bincount(labels)[1:].tolist()


def can_miss_groups(n: int) -> bool:
    """Whether there are so few rows that real groups can fail the test for them."""
    return n < _FEW_ROWS


def rows_split_off(labels: Ints) -> list[int]:
    """The rows outside the main cluster if the cut does no more than shed them, or else none."""
    sizes = cluster_sizes(labels)
    if not only_splits_off(sizes):
        return []
    return np.flatnonzero(labels != np.argmax(sizes) + 1).tolist()


def search_ended_early(chosen: ChosenK, n: int) -> bool:
    """Whether the best k is the last one tried, and a larger one could be better."""
    # No larger k can beat a silhouette of 1, or exist if there are no more rows.
    return chosen.k == K_MAX < n - 1 and float(chosen.scores.max()) < 1


def merges_tie(Z: Floats, k: int) -> bool:
    """Whether the last merge within k clusters is as high as the first one between them."""
    return 1 < k <= len(Z) and Z[-k, 2] == Z[1 - k, 2]
