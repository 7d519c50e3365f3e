"""What each cluster holds, and which variables set it apart."""

from typing import Any, NamedTuple

import numpy as np

from ..._agglomerate.linkage import linkage
from ..._runtime.arrays import Floats
from ..varying import standardize_present
from .study import Study

_MOST_COLUMNS = 60
_MOST_COMPARED = 12  # clusters side by side
_MOST_MEMBERS = 2000
_MARKED = 0.5  # standard deviations from the overall mean that make a trait
# A category is a trait if this much of a cluster has it, and this much more than of all rows.
_MOSTLY, _MORE_OFTEN = 2 / 3, 0.2


class Cluster(NamedTuple):
    number: int
    size: int
    members: list[Any]  # the first of them, if there are very many
    high: list[Any]
    low: list[Any]
    mostly: list[tuple[Any, Any]]  # columns of categories, each with the level that prevails
    means: Floats  # of the shown columns
    shifts: Floats  # the same, in standard deviations from the overall mean


class Variable(NamedTuple):
    name: Any
    mean: float
    deviation: float
    least: float
    median: float
    greatest: float


class Profiles(NamedTuple):
    clusters: list[Cluster]
    largest: list[Cluster]  # still in order of their numbers
    shown: Any  # a frame of the varying columns: all, or those that differ most by cluster
    variables: list[Variable]  # one for each column of `shown`
    unassigned: list[Any]  # the first of the rows that are in no cluster
    marked: float = _MARKED


def column_tree(shown: Any) -> Floats | None:
    """An order for the heat map's columns. Two may share no row, so a gap counts as the mean."""
    if shown.shape[1] < 2:
        return None
    return linkage(np.nan_to_num(standardize_present(shown.to_numpy(float))).T, "average")


def _prevailing(study: Study) -> list[list[tuple[Any, Any]]]:
    """For each label, up to three categories that set it apart, the most telling first."""
    found: list[list[tuple[float, Any, Any]]] = [[] for _ in range(study.k + 1)]
    for name, codes, levels in study.categories():
        known, counts = ~np.isnan(codes), np.zeros((study.k + 1, len(levels)))
        np.add.at(counts, (study.labels[known], codes[known].astype(int)), 1)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        excess = shares - counts.sum(axis=0) / known.sum()
        for label, level in np.argwhere((shares >= _MOSTLY) & (excess >= _MORE_OFTEN)):
            found[label].append((-excess[label, level], name, levels[level]))
    return [[trait[1:] for trait in sorted(traits)[:3]] for traits in found]


def profile_clusters(study: Study) -> Profiles:
    frame, sizes = study.varying, np.array(study.sizes)

    def by_cluster(table: Any) -> Floats:
        return type(frame)(table).groupby(study.labels).mean().loc[1:].to_numpy()

    means, mostly = by_cluster(frame), _prevailing(study)
    # A cluster that has no value in a column is not set apart by it.
    shifts = (
        np.nan_to_num(by_cluster(standardize_present(frame.to_numpy(float)))) if study.p else means
    )
    columns = np.sort(np.argsort(-sizes @ shifts**2, kind="stable")[:_MOST_COLUMNS])

    def traits(shift: Floats) -> list[Any]:
        return [frame.columns[j] for j in np.argsort(-shift)[:3] if shift[j] >= _MARKED]

    ends = np.bincount(study.labels).cumsum()
    unassigned, *groups = np.split(study.labels.argsort(kind="stable"), ends[:-1])
    clusters = [
        Cluster(
            i + 1,
            len(rows),
            list(frame.index[rows[:_MOST_MEMBERS]]),
            traits(shifts[i]),
            traits(-shifts[i]),
            mostly[i + 1],
            means[i, columns],
            shifts[i, columns],
        )
        for i, rows in enumerate(groups)
    ]
    largest = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_COMPARED])
    shown = frame.iloc[:, columns]
    variables = [
        Variable(name, column.mean(), column.std(), column.min(), column.median(), column.max())
        for name, column in shown.items()
    ]
    left = list(frame.index[unassigned[:_MOST_MEMBERS]])
    return Profiles(clusters, [clusters[i] for i in largest], shown, variables, left)
