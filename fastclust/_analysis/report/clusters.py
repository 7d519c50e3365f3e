"""Clusters beyond a plain cut, their support, and their match with known groups.

The `cluster` command and the report share these. Label 0 is for a row that is in no cluster.
"""

from typing import Any, NamedTuple

import numpy as np

import fastclust

from ..._compare.groups import GroupComparison, compare_groups
from ..._runtime.arrays import Floats, Ints
from ..._runtime.labels import recode
from ..._tree.tree import as_tree, lay_out, node_codes

SEED = 0


class Request(NamedTuple):
    """Each field is the command-line option of the same name."""

    dynamic: bool = False
    min_size: int | None = None
    bootstrap: int | None = None

    def least(self, n: int) -> int:
        """The fewest rows in a cluster. R's 20 for the dynamic cut leaves none in a small table."""
        return self.min_size or (min(max(n // 10, 3), 20) if self.dynamic else 1)


def _require_a_cluster(labels: Ints, least: int) -> Ints:
    if not labels.any():
        raise ValueError(f"No cluster reaches the least size of {least:,}. Lower --min-size.")
    return labels


def cut_by_shape(Z: Floats, values: Any, metric: Any, least: int) -> Ints:
    return _require_a_cluster(fastclust.dynamic_cut(Z, values, metric, min_size=least), least)


def without_small(labels: Ints, least: int | None, weights: Floats | None = None) -> Ints:
    """The clusters that are large enough keep their order, and are numbered again from 1."""
    if least is None:
        return labels
    kept = np.bincount(labels, weights) >= least
    return _require_a_cluster((kept.cumsum() * kept)[labels], least)


def as_partition(labels: Ints) -> Ints:
    """Labels from 1 by first appearance, with the rows in no cluster as one more."""
    return recode(labels)[0] + 1


def supported_tree(
    values: Any, method: Any, metric: Any, replicates: int, progress: bool = False
) -> tuple[Floats, Floats]:
    """The tree, and the AU value of each of its merges."""
    if min(values.shape) < 3:
        raise ValueError(
            "--bootstrap needs 3 rows and 3 columns, but there are {} and {}.".format(*values.shape)
        )
    fit = fastclust.bootstrap(
        values, method, metric, n_boot=replicates, rng=SEED, progress=progress
    )
    return fit.tree, fit.au


def cluster_support(Z: Floats, au: Floats, labels: Ints) -> dict[int, float]:
    """The AU value of each cluster that is a whole branch, other than a leaf or the root."""
    tree = as_tree(Z)
    own = node_codes(tree, lay_out(tree), labels)[tree.n : -1]
    whole = (own > 0) & (tree.size[tree.n : -1] == np.bincount(labels)[own])
    return dict(sorted(zip(own[whole].tolist(), au[:-1][whole].tolist())))


class Match(NamedTuple):
    comparison: GroupComparison
    rows: Ints  # those that were compared: each has both a cluster and a group

    @property
    def misplaced(self) -> Ints:
        return self.rows[self.comparison.misplaced]


def match_groups(labels: Ints, groups: Any) -> Match | None:
    """None if fewer than two rows can be compared."""
    rows = np.flatnonzero((labels > 0) & np.array([group is not None for group in groups]))
    return Match(compare_groups(labels[rows], groups[rows]), rows) if len(rows) > 1 else None
