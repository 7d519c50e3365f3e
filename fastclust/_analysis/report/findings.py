"""The conclusions that are drawn from a study's numbers, and the thresholds that decide them."""

import enum
from typing import NamedTuple

import numpy as np

from ..effect import LinkageEffect
from ..silhouette import Silhouette
from ..structure import only_splits_off
from ..studies import LinkageComparison, best_usable
from .study import Study


class Separation(enum.Enum):
    CLEAR = enum.auto()
    REASONABLE = enum.auto()
    LOOSE = enum.auto()


def separation(widths: Silhouette) -> Separation:
    """Kaufman and Rousseeuw's reading of the mean silhouette width, rounded as it is shown.

    It describes clusters that are known to be groups, and never decides whether they are.
    """
    mean = round(widths.mean, 2)
    if mean > 0.7:
        return Separation.CLEAR
    return Separation.REASONABLE if mean > 0.5 else Separation.LOOSE


def misplaced(widths: Silhouette) -> int:
    """How many rows are on average nearer to another cluster than to their own."""
    return int((widths.widths < 0).sum())


class OutlierFindings(NamedTuple):
    outliers: list[int]  # farthest first
    farthest: list[int]  # from 5 to 25 rows, so that outliers are seen beside ordinary rows
    suggest_skew: bool  # there are more than a few stray rows would explain
    can_be_missed: bool  # there are too few rows for each variable


def about_outliers(study: Study) -> OutlierFindings:
    assert study.outliers is not None
    rows, distances = study.outliers.outliers, study.outliers.squared_distances
    return OutlierFindings(
        outliers=rows[np.argsort(-distances[rows])].tolist(),
        farthest=np.argsort(-distances)[: np.clip(len(rows), 5, 25)].tolist(),
        suggest_skew=len(rows) > max(0.05 * study.n, 3) and not study.of_amounts,
        can_be_missed=study.n < 2 * study.outliers.rank,
    )


def highest_correlation(comparison: LinkageComparison) -> float:
    return float(np.nanmax(comparison.correlations))


class Fidelity(NamedTuple):
    """Cophenetic correlations: the reported tree's, and that of a linkage that beats it."""

    own: float
    better: tuple[str, float] | None


def fidelity(study: Study) -> Fidelity:
    """Only a linkage that suits the metric is offered as better."""
    assert study.table is not None
    correlations = study.table.correlations[study.table.metrics.index(study.metric)]
    row: dict[str, float] = dict(zip(study.table.methods, correlations))
    own = row[study.method] if study.fidelity is None else study.fidelity
    _, best = best_usable(study.table, only=study.metric)
    # The table may come from a sample, so a rival has to beat both figures for the reported tree.
    beats = round(row[best], 2) > round(max(own, row[study.method]), 2)
    return Fidelity(own, (best, row[best]) if beats else None)


class Verdict(enum.Enum):
    """What clustering on principal components does to one linkage's clusters."""

    SAME_CLUSTERS = enum.auto()
    OTHER_CLUSTERS = enum.auto()
    SAME_OUTLIERS = enum.auto()  # both cuts only split off outliers
    OTHER_OUTLIERS = enum.auto()


def verdict(effect: LinkageEffect) -> Verdict:
    """What a Fowlkes-Mallows index means, given the sizes of the clusters."""
    same = effect.fowlkes_mallows == 1
    if only_splits_off(effect.sizes_full) and only_splits_off(effect.sizes_pca):
        return Verdict.SAME_OUTLIERS if same else Verdict.OTHER_OUTLIERS
    return Verdict.SAME_CLUSTERS if same else Verdict.OTHER_CLUSTERS
