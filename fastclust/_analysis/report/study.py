"""The analyses behind the report. One that the table cannot support is None, with its reason."""

import enum
from functools import cached_property
from typing import Any

from ..._agglomerate.linkage import linkage
from ..._agglomerate.rules import MethodName
from ..._compare.partitions import BkCurve, bk_curve
from ..._distance.metrics import as_metric, canonical
from ..._pca.columns import Outliers, mahalanobis_outliers, standardize_for
from ..._pca.components import PCA, pca
from ..._runtime.arrays import Floats, Ints, as_count
from ..._runtime.rows import count_distinct
from ..._tree.cophenetic import cophenetic_correlation
from ..._tree.cuts import cutree
from .. import sampled
from ..cautions import cluster_sizes
from ..choose_k import ChosenK, choose_k
from ..silhouette import Silhouette, silhouette
from ..structure import Structure, judge_structure, sample_rows
from ..studies import LINKAGES, METRICS, LinkageComparison, PCAEffect, compare_linkages, pca_effect

# The costly attributes of a Study, in an order in which a progress bar can step through them.
STEPS = (
    "tree",
    "criteria",
    "structure",
    "widths",
    "fidelity",
    "outliers",
    "components",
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


class Study:
    """The analyses of one data frame, each computed when it is first read.

    The tree and its clusters always use every row; costlier parts use a sample. Once a part has
    been read, `reasons` says under its name why it was left out, if it was.
    """

    TRIAL_ROWS = 2_000  # for what builds dozens of trees
    K_MAX = sampled.K_MAX
    REFERENCES = 50
    SEED = 0

    def __init__(
        self, frame: Any, method: MethodName, metric: str, k: int | None, scale: bool
    ) -> None:
        self.frame, self.method, self.metric, self.scale = frame, method, canonical(metric), scale
        record = as_metric(metric)
        self.euclidean, self.of_amounts = record.euclidean, record.of_amounts
        self.unit_free = record.unit_free
        self.sampled_elbow = not record.has_centres  # since it then takes quadratic time
        self.n, self.pair_rows = len(frame), sampled.PAIR_ROWS
        self.given_k = None if k is None else as_count(k, "k", 1, self.n)
        varies = (frame.max() > frame.min()).to_numpy()
        self.varying, self.constant = frame.loc[:, varies], list(frame.columns[~varies])
        self.p = self.varying.shape[1]
        self.values = standardize_for(metric, self.varying) if scale and self.p else frame
        self.distinct = count_distinct(frame.to_numpy(float))
        self.reasons: dict[str, Reason | ValueError] = {}

    def _lacks(self, part: str, columns: int = 1) -> bool:
        """Whether the table is too small for this part, and if so, record why."""
        if self.p == 0 or self.n < 3:
            self.reasons[part] = Reason.TOO_FEW_ROWS if self.p else Reason.IDENTICAL_ROWS
        elif self.p < columns:
            self.reasons[part] = Reason.ONE_VARIABLE
        return part in self.reasons

    @cached_property
    def trial(self) -> Any:
        return self.values.iloc[sample_rows(self.n, self.TRIAL_ROWS)]

    @cached_property
    def tree(self) -> Floats:
        return linkage(self.values, self.method, self.metric)

    def _silhouette(self, labels: Ints) -> Silhouette:
        rows = sampled.with_every_cluster(labels)
        return silhouette(self.values.iloc[rows], labels[rows], self.metric)

    @cached_property
    def criteria(self) -> dict[str, ChosenK]:
        if self._lacks("criteria"):
            return {}
        options: dict[str, Any] = {"method": self.method, "metric": self.metric}
        options["k_max"] = min(self.K_MAX, self.distinct)
        found = {
            "silhouette": sampled.widest_silhouette(
                self.values, self.tree, self.metric, options["k_max"]
            )
        }
        # With fewer than three values of k, a curve has no bend and no step to compare.
        if min(options["k_max"], count_distinct(self.trial.to_numpy(float)) - 1) < 3:
            self.reasons["criteria"] = Reason.TOO_FEW_DISTINCT_ROWS
            return found
        rows, tree = (self.trial, None) if self.sampled_elbow else (self.values, self.tree)
        found["elbow"] = choose_k(rows, "elbow", Z=tree, **options)
        if self.of_amounts:
            self.reasons["criteria"] = Reason.METRIC_OF_AMOUNTS
            return found
        found["gap"] = choose_k(self.trial, "gap", n_refs=self.REFERENCES, rng=self.SEED, **options)
        return found

    @cached_property
    def k(self) -> int:
        return self.given_k or (self.criteria["silhouette"].k if self.criteria else 1)

    @cached_property
    def labels(self) -> Ints:
        return cutree(self.tree, self.k)

    @cached_property
    def sizes(self) -> list[int]:
        return cluster_sizes(self.labels)

    @cached_property
    def structure(self) -> Structure | None:
        return judge_structure(self.values.to_numpy(float), self.labels, self.method, self.metric)

    @cached_property
    def widths(self) -> Silhouette | None:
        return self._silhouette(self.labels) if 1 < self.k < self.n and self.p else None

    @cached_property
    def fidelity(self) -> float | None:
        """The main tree's cophenetic correlation."""
        if self.n > self.pair_rows:
            self.reasons["fidelity"] = Reason.TOO_MANY_ROWS
        if self._lacks("fidelity"):
            return None
        return cophenetic_correlation(self.tree, self.values, self.metric)

    @cached_property
    def outliers(self) -> Outliers | None:
        if self._lacks("outliers"):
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
    def table(self) -> LinkageComparison | None:
        if self._lacks("table"):
            return None
        # With no more rows than that, every Mahalanobis distance is the same.
        rows, columns = self.trial.shape
        metrics = [canonical(m) for m in METRICS if m != "mahalanobis" or rows > columns + 1]
        try:
            return compare_linkages(self.trial, (*LINKAGES, self.method), (*metrics, self.metric))
        except ValueError as error:  # the rows are equally far apart, or the sample is degenerate
            self.reasons["table"] = error
            return None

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
