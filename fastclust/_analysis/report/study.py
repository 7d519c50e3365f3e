"""The analyses behind the report. One that the table cannot support is None, with its reason."""

import enum
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..._agglomerate.linkage import linkage
from ..._agglomerate.rules import MethodName
from ..._compare.partitions import BkCurve, bk_curve
from ..._distance.metrics import as_metric, canonical
from ..._pca.columns import Outliers, mahalanobis_outliers, standardize_for
from ..._pca.components import PCA, pca
from ..._pca.coordinates import PCoA, pcoa
from ..._runtime.arrays import Floats, Ints, as_count
from ..._runtime.rows import count_distinct
from ..._tree.cophenetic import cophenetic_correlation
from ..._tree.cuts import cutree
from .. import sampled
from ..cautions import cluster_sizes
from ..choose_k import ChosenK, choose_k
from ..effect import PCAEffect, pca_effect
from ..silhouette import Silhouette, silhouette
from ..structure import Structure, judge_structure
from ..studies import LINKAGES, LinkageComparison, compare_linkages, default_metrics
from .clusters import (
    SEED,
    Match,
    Request,
    as_partition,
    cut_by_shape,
    match_groups,
    supported_tree,
    without_small,
)

# The costly attributes of a Study, in an order in which a progress bar can step through them.
STEPS = (
    "tree",
    "criteria",
    "structure",
    "widths",
    "fidelity",
    "outliers",
    "components",
    "ordination",
    "table",
    "effect",
)


class Reason(enum.Enum):
    """Why a part of the study is left out."""

    IDENTICAL_ROWS = enum.auto()
    IDENTICAL_SAMPLE = enum.auto()
    TOO_FEW_ROWS = enum.auto()
    TOO_FEW_DISTINCT_ROWS = enum.auto()
    TOO_MANY_ROWS = enum.auto()
    ONE_VARIABLE = enum.auto()
    TOO_MANY_VARIABLES = enum.auto()
    EXTREME_ROW = enum.auto()
    METRIC_OF_AMOUNTS = enum.auto()
    NOT_EUCLIDEAN = enum.auto()
    NO_FULL_TABLE = enum.auto()


class Study:
    """The analyses of one data frame, each computed when it is first read.

    The tree and its clusters always use every row; costlier parts use a sample. Once a part has
    been read, `reasons` says under its name why it was left out, if it was.
    """

    TRIAL_ROWS = 2_000  # for what builds dozens of trees
    K_MAX = sampled.K_MAX
    REFERENCES = 50
    SEED = SEED
    full_table = True  # of measurements, as principal components and random tables need

    def __init__(
        self,
        frame: Any,
        method: MethodName,
        metric: Any,
        k: int | None,
        scale: bool,
        request: Request = Request(),  # noqa: B008
        groups: Any = None,
    ) -> None:
        self.frame, self.method, self.scale = frame, method, scale
        self.request, self.groups = request, groups
        record = as_metric(metric)
        self.metric, self.measure = record.name, canonical(metric)  # the latter keeps its arguments
        self.euclidean, self.of_amounts = record.euclidean, record.of_amounts
        self.unit_free = record.unit_free
        # Without centres, the elbow takes quadratic time.
        self.sampled_elbow = not (record.has_centres and self.full_table)
        self.n, self.pair_rows = len(frame), sampled.PAIR_ROWS
        self.given_k = None if k is None else as_count(k, "k", 1, self.n)
        numbers = self._numbers()
        varies = (numbers.max() > numbers.min()).to_numpy()
        self.varying, self.constant = numbers.loc[:, varies], list(numbers.columns[~varies])
        self.p = self.varying.shape[1]
        self.values = self._standardised() if scale and self.p else frame
        self.distinct = self._count_distinct(frame)
        self.identical = self.distinct == 1
        self.trial_rows = sampled.sample_rows(self.n, self.TRIAL_ROWS)
        self.reasons: dict[str, Reason | ValueError] = {}

    def _numbers(self) -> Any:
        """The columns that are quantities."""
        return self.frame

    def _standardised(self) -> Any:
        return standardize_for(self.metric, self.varying)

    def _count_distinct(self, frame: Any) -> int:
        return count_distinct(frame.to_numpy(float))

    def _subset(self, rows: Ints) -> Any:
        return self.values.iloc[rows]

    def categories(self) -> Iterator[tuple[Any, Floats, Sequence[Any]]]:
        """The name, the codes and the levels of each column that is not a quantity."""
        yield from ()

    def _lacks(self, part: str, columns: int = 0) -> bool:
        """Whether the table cannot support a part that needs so many columns. Records why."""
        if self.identical or self.n < 3:
            self.reasons[part] = Reason.IDENTICAL_ROWS if self.identical else Reason.TOO_FEW_ROWS
        elif columns and not self.full_table:
            self.reasons[part] = Reason.NO_FULL_TABLE
        elif self.p < columns:
            self.reasons[part] = Reason.ONE_VARIABLE
        return part in self.reasons

    @cached_property
    def trial(self) -> Any:
        return self._subset(self.trial_rows)

    @cached_property
    def _built(self) -> tuple[Floats, Floats | None]:
        if self.request.bootstrap:
            return supported_tree(self.values, self.method, self.measure, self.request.bootstrap)
        return linkage(self.values, self.method, self.measure), None

    @property
    def tree(self) -> Floats:
        return self._built[0]

    @property
    def support(self) -> Floats | None:
        """The AU value of each merge, if the bootstrap was asked for."""
        return self._built[1]

    @cached_property
    def criteria(self) -> dict[str, ChosenK]:
        if self._lacks("criteria"):
            return {}
        options: dict[str, Any] = {"method": self.method, "metric": self.measure}
        options["k_max"] = min(self.K_MAX, self.distinct)
        found = {
            "silhouette": sampled.widest_silhouette(
                self.values, self.tree, self.measure, options["k_max"]
            )
        }
        # With fewer than three values of k, a curve has no bend and no step to compare.
        if min(options["k_max"], self._count_distinct(self.trial) - 1) < 3:
            self.reasons["criteria"] = Reason.TOO_FEW_DISTINCT_ROWS
            return found
        rows, tree = (self.trial, None) if self.sampled_elbow else (self.values, self.tree)
        found["elbow"] = choose_k(rows, "elbow", Z=tree, **options)
        if self.of_amounts or not self.full_table:
            self.reasons["gap"] = (
                Reason.METRIC_OF_AMOUNTS if self.full_table else Reason.NO_FULL_TABLE
            )
            return found
        found["gap"] = choose_k(self.trial, "gap", n_refs=self.REFERENCES, rng=self.SEED, **options)
        return found

    @cached_property
    def cut_k(self) -> int:
        """The number of clusters that the tree is cut into, unless the cut is dynamic."""
        return self.given_k or (self.criteria["silhouette"].k if self.criteria else 1)

    @cached_property
    def labels(self) -> Ints:
        if self.request.dynamic:
            return cut_by_shape(self.tree, self.values, self.measure, self.request.least(self.n))
        return without_small(cutree(self.tree, self.cut_k), self.request.min_size)

    @cached_property
    def plain_cut(self) -> bool:
        """Whether the clusters are just those of `cutree`."""
        return not self.request.dynamic and bool(self.labels.all())

    @cached_property
    def k(self) -> int:
        return int(self.labels.max())

    @cached_property
    def sizes(self) -> list[int]:
        return cluster_sizes(self.labels)

    @cached_property
    def match(self) -> Match | None:
        return None if self.groups is None else match_groups(self.labels, self.groups)

    @cached_property
    def structure(self) -> Structure | None:
        if not self.full_table:
            return None
        return judge_structure(self.values.to_numpy(float), self.labels, self.method, self.metric)

    @cached_property
    def widths(self) -> Silhouette | None:
        """Of the rows that are in a cluster."""
        if self.identical or not 1 < self.k < np.count_nonzero(self.labels):
            return None
        rows = sampled.with_every_cluster(as_partition(self.labels))
        rows = rows[self.labels[rows] > 0]
        return silhouette(self._subset(rows), self.labels[rows], self.measure)

    @cached_property
    def fidelity(self) -> float | None:
        """The main tree's cophenetic correlation."""
        if self.n > self.pair_rows:
            self.reasons["fidelity"] = Reason.TOO_MANY_ROWS
        if self._lacks("fidelity"):
            return None
        return cophenetic_correlation(self.tree, self.values, self.measure)

    @cached_property
    def outliers(self) -> Outliers | None:
        if self._lacks("outliers", 1):
            return None
        try:
            return mahalanobis_outliers(self.varying)
        except ValueError:  # only the test itself finds how many columns are independent
            enough_rows = self.n > self.p + 1
            self.reasons["outliers"] = (
                Reason.EXTREME_ROW if enough_rows else Reason.TOO_MANY_VARIABLES
            )
            return None

    @cached_property
    def components(self) -> PCA | None:
        return None if self._lacks("components", 2) else pca(self.varying, scale=self.scale)

    @cached_property
    def ordination(self) -> PCoA | None:
        """Of the trial rows, where principal components would not show the tree's distances."""
        if (self.full_table and self.euclidean) or self._lacks("ordination"):
            return None
        try:
            return pcoa(self.trial, self.measure)
        except ValueError as error:  # the sampled rows are all the same
            self.reasons["ordination"] = error
            return None

    @cached_property
    def table(self) -> LinkageComparison | None:
        if self._lacks("table"):
            return None
        try:
            return self._compare((*LINKAGES, self.method))
        except ValueError as error:  # the rows are equally far apart, or the sample is degenerate
            self.reasons["table"] = error
            return None

    def _compare(self, methods: tuple[MethodName, ...]) -> LinkageComparison:
        metrics = [canonical(metric) for metric in default_metrics(*self.trial.shape)]
        return compare_linkages(self.trial, methods, (*metrics, self.metric))

    @cached_property
    def effect(self) -> PCAEffect | None:
        if self._lacks("effect", 2):
            return None
        if not self.euclidean:
            self.reasons["effect"] = Reason.NOT_EUCLIDEAN
            return None
        if (self.trial.max() == self.trial.min()).all():
            self.reasons["effect"] = Reason.IDENTICAL_SAMPLE
            return None
        assert self.components is not None
        # Already scaled by all the rows, so a column that is constant in the sample does no harm.
        k, kept = min(max(self.k, 2), len(self.trial) - 1), self.components.choose("variance")
        rule, methods = min(kept, len(self.trial)), (*LINKAGES, self.method)
        return pca_effect(self.trial, k=k, rule=rule, methods=methods, scale=False)

    @cached_property
    def agreement(self) -> BkCurve | None:
        """How the reported linkage's trees, with and without PCA, agree at every cut."""
        if self.effect is None:
            return None
        own = self.effect[self.method]
        return bk_curve(own.full_tree, own.pca_tree)
