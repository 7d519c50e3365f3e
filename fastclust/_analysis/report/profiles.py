"""What each cluster holds, and which variables set it apart."""

from typing import Any, NamedTuple

import numpy as np

from ..._pca.columns import standardize
from ..._runtime.arrays import Floats
from .study import Study

_MOST_COLUMNS = 60
_MOST_COMPARED = 12  # clusters side by side
_MOST_MEMBERS = 2000
_MARKED = 0.5  # standard deviations from the overall mean that make a trait


class Cluster(NamedTuple):
    number: int
    size: int
    members: list[Any]  # the first of them, if there are very many
    high: list[Any]
    low: list[Any]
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
    marked: float = _MARKED


def profile_clusters(study: Study) -> Profiles:
    frame, sizes = study.varying, np.array(study.sizes)
    means = frame.groupby(study.labels).mean().to_numpy()
    shifts = standardize(frame).groupby(study.labels).mean().to_numpy() if study.p else means
    columns = np.sort(np.argsort(-sizes @ shifts**2, kind="stable")[:_MOST_COLUMNS])

    def traits(shift: Floats) -> list[Any]:
        return [frame.columns[j] for j in np.argsort(-shift)[:3] if shift[j] >= _MARKED]

    groups = np.split(study.labels.argsort(kind="stable"), sizes.cumsum()[:-1])
    clusters = [
        Cluster(
            i + 1,
            len(rows),
            list(frame.index[rows[:_MOST_MEMBERS]]),
            traits(shifts[i]),
            traits(-shifts[i]),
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
    return Profiles(clusters, [clusters[i] for i in largest], shown, variables)
