"""What `cluster` and `report` both say, write and draw about their clusters."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import fastclust

from .._analysis.report.clusters import Match, cluster_support
from .._runtime.arrays import Floats, Ints
from .._tree.support import SUPPORTED, percent
from .messages import count, listing
from .outputs import encode_table
lazy from .. import plot

_FEW_COLUMNS = 10


def about_the_unassigned(labels: Ints, least: int) -> Iterator[str]:
    if left := int(np.count_nonzero(labels == 0)):
        yield (
            f"{count(left, 'row')} {'is' if left == 1 else 'are'} in no cluster, and labelled 0. "
            f"The least size of a cluster is {least:,} (see --min-size)."
        )


def about_support(Z: Floats, au: Floats, labels: Ints, columns: int) -> str:
    found = cluster_support(Z, au, labels)
    text = (
        f"The bootstrap supports {int((au[:-1] >= SUPPORTED).sum()):,} of {len(au) - 1:,} branches"
    )
    text += f" with an AU value of {SUPPORTED} or more."
    if found:
        # Rounded down, so that no value seems to reach the threshold that does not.
        values = [f"cluster {c} has {percent(p) / 100:.2f}" for c, p in found.items()]
        text += f" Of the clusters, {listing(values, 12)}."
    if len(found) < labels.max():
        text += " A cluster has no value unless it is one whole branch of the tree."
    if columns < _FEW_COLUMNS:
        text += f" With only {columns} columns to draw from, these values are rough."
    return text


def about_groups(match: Match | None, n: int, name_of: Callable[[int], Any]) -> str:
    if match is None:
        return "Too few rows have both a cluster and a known group to compare the two."
    text = (
        "Against the known groups, the adjusted Rand index is "
        f"{match.comparison.adjusted_rand:z.2f}, where 1 is a full match and 0 is chance."
    )
    if len(rows := match.misplaced):
        names = listing([name_of(row) for row in rows[:8].tolist()], 8, len(rows))
        text += f" Outside their cluster's commonest group: {names}."
    else:
        text += " No cluster mixes groups."
    if left := n - len(match.rows):
        text += f" This leaves out {count(left, 'row')} with no group or no cluster."
    return text


def encode_labels(path: Path, heading: str, names: Any, labels: Ints, groups: Any) -> bytes:
    known = [] if groups is None else [("group", groups)]
    return encode_table(path, [(heading, names), ("cluster", labels), *known])


def encode_newick(Z: Floats, names: list[Any], au: Floats | None) -> bytes:
    return (fastclust.to_newick(Z, names, support=au) + "\n").encode()


def named_groups(groups: Any) -> list[str] | None:
    return None if groups is None else ["(not given)" if g is None else g for g in groups]


def named_clusters(labels: Ints) -> list[str]:
    return [f"Cluster {label}" if label else "No cluster" for label in labels.tolist()]


def draw_tree(Z: Floats, names: list[Any], labels: Ints | None, groups: Any, **options: Any) -> Any:
    """`labels` are the clusters, if no `k` or `height` among the options gives them."""
    strip = named_groups(groups)
    if labels is not None and strip is None:
        strip = named_clusters(labels)
    elif labels is not None:  # there is one strip beside the leaves, and the groups have it
        names = [f"{name} [{label}]" for name, label in zip(names, labels.tolist())]
    return plot.dendrogram(Z, labels=names, groups=strip, **options)
