"""Clusters against groups that were known beforehand."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._runtime.arrays import IntArray, Ints
from .._runtime.labels import as_labels, for_rows, index_of, recode
from .._runtime.memory import require_memory
from .._runtime.results import Names, Shown, Table
from .partitions import adjusted_rand, fowlkes_mallows


@dataclass(frozen=True, eq=False, repr=False)
class GroupComparison(Shown):
    """What `compare_groups` returns. It prints its table, and `to_frame` gives that with names.

    Attributes
    ----------
    table : ndarray of int64
        The number of rows in each cluster (down) and group (across).
    clusters, groups : ndarray
        The labels of the table's rows and columns, sorted if they can be.
    adjusted_rand, fowlkes_mallows : float
        As the functions of those names give them.
    misplaced : ndarray of int64
        The rows whose group is not the commonest in their cluster. Of groups that are equally
        common there, the first in `groups` counts as that.
    row_names : tuple or None
        The index of either argument that is a pandas Series.
    """

    table: IntArray
    clusters: np.ndarray
    groups: np.ndarray
    adjusted_rand: float
    fowlkes_mallows: float
    misplaced: IntArray
    row_names: Names | None

    def _shown(self) -> Table:
        title = (
            f"Clusters by known groups: adjusted Rand index {self.adjusted_rand:.3f}, "
            f"{len(self.misplaced):,} of {self.table.sum():,} rows misplaced"
        )
        return Table(title, "cluster", self.clusters, dict(zip(self.groups.tolist(), self.table.T)))


def _levels(labels: Any, name: str) -> tuple[np.ndarray, Ints]:
    codes, first = recode(labels, name)
    levels = as_labels(labels, name)[first]
    try:
        is_categorical = hasattr(getattr(labels, "cat", None), "codes")
        order = (labels.cat.codes.to_numpy()[first] if is_categorical else levels).argsort()
    except TypeError:  # such as numbers among strings
        return levels, codes
    return levels[order], order.argsort()[codes]


def compare_groups(labels: ArrayLike, groups: ArrayLike) -> GroupComparison:
    """Say how well clusters recover known groups, and which rows they put elsewhere.

    Parameters
    ----------
    labels : array-like of shape (n,)
        Each row's cluster. A label for rows in no cluster, such as 0 or -1, counts as one more.
    groups : array-like of shape (n,)
        Each row's known group. Two pandas Series with the same index in another order are matched
        by it.

    Returns
    -------
    GroupComparison
        The `table` of counts, two indices of agreement, and the `misplaced` rows.

    Examples
    --------
    >>> found = compare_groups([1, 1, 1, 2, 2], ["a", "a", "b", "b", "b"])
    >>> found.table.tolist(), found.misplaced.tolist()
    ([[2, 1], [0, 2]], [2])
    """
    # This first call only checks: it refuses `labels` if their row numbers could mean two orders.
    for_rows(index_of(groups), labels)
    groups = for_rows(index_of(labels), groups, "groups")
    (clusters, down), (known, across) = _levels(labels, "labels"), _levels(groups, "groups")
    indices = adjusted_rand(down, across), fowlkes_mallows(down, across)
    cells = len(clusters) * len(known)
    require_memory(8 * cells, f"A table of {len(clusters):,} clusters by {len(known):,} groups")
    table = np.bincount(down * len(known) + across, minlength=cells).reshape(len(clusters), -1)
    index = index_of(groups if index_of(labels) is None else labels)
    misplaced = np.flatnonzero(table.argmax(axis=1)[down] != across)
    return GroupComparison(
        table, clusters, known, *indices, misplaced, None if index is None else tuple(index)
    )
