"""The analyses behind the page. One that the table cannot support is None, with its reason."""

from functools import cached_property
from typing import Any

import numpy as np

from ..._agglomerate.linkage import linkage
from ..._analysis.choose_k import ChosenK, choose_k
from ..._analysis.silhouette import Silhouette, silhouette
from ..._analysis.studies import (
    LINKAGES,
    METRICS,
    LinkageComparison,
    PCAEffect,
    compare_linkages,
    pca_effect,
)
from ..._distance.metrics import canonical
from ..._pca.columns import Outliers, mahalanobis_outliers, standardize
from ..._pca.components import PCA, pca
from ..._runtime.arrays import Floats, Ints, as_count
from ..._tree.cophenetic import cophenetic_correlation
from ..._tree.cuts import cutree
from .. import choice

STEPS = ("tree", "criteria", "widths", "fidelity", "outliers", "components", "table", "effect")

_ALL_ALIKE = "All rows are identical."
_TOO_FEW = "It needs at least 3 rows."


class Study:
    """The tree and its clusters always use every row; costlier parts use a sample."""

    TRIAL_ROWS = 2_000  # for what builds dozens of trees
    K_MAX = choice.K_MAX
    REFERENCES = 50
    SEED = 0

    def __init__(self, frame: Any, method: str, metric: str, k: int | None, scale: bool) -> None:
        self.frame, self.method, self.metric, self.scale = frame, method, metric, scale
        self.n, self.pair_rows = len(frame), choice.PAIR_ROWS
        self.given_k = None if k is None else as_count(k, "k", 1, self.n)
        varies = (frame.max() > frame.min()).to_numpy()
        self.varying, self.constant = frame.loc[:, varies], list(frame.columns[~varies])
        self.p = self.varying.shape[1]
        self.values = standardize(self.varying) if scale and self.p else frame
        self.distinct = len(np.unique(frame.to_numpy(), axis=0))
        self.reasons: dict[str, str] = {}

    def _lacks(self, part: str, columns: int = 1) -> bool:
        """Whether the table is too small for this part, and if so, record why."""
        if self.p == 0 or self.n < 3:
            self.reasons[part] = _TOO_FEW if self.p else _ALL_ALIKE
        elif self.p < columns:
            self.reasons[part] = "Only one variable varies, so there is nothing to combine."
        return part in self.reasons

    @cached_property
    def trial(self) -> Any:
        return self.values.iloc[choice.sample_rows(self.n, self.TRIAL_ROWS)]

    @cached_property
    def tree(self) -> Floats:
        return linkage(self.values, self.method, self.metric)

    def _silhouette(self, labels: Ints) -> Silhouette:
        rows = choice.with_every_cluster(labels)
        return silhouette(self.values.iloc[rows], labels[rows], self.metric)

    @cached_property
    def criteria(self) -> dict[str, ChosenK]:
        if self._lacks("criteria"):
            return {}
        options: dict[str, Any] = {"method": self.method, "metric": self.metric}
        options["k_max"] = min(self.K_MAX, self.distinct)
        found = {
            "silhouette": choice.widest_silhouette(
                self.values, self.tree, self.metric, options["k_max"]
            )
        }
        # With fewer than three values of k, a curve has no bend and no step to compare.
        if min(options["k_max"], len(np.unique(self.trial, axis=0)) - 1) < 3:
            self.reasons["criteria"] = "The elbow and the gap statistic need 4 different rows."
            return found
        found["elbow"] = choose_k(self.values, "elbow", Z=self.tree, **options)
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
        return np.bincount(self.labels)[1:].tolist()

    @cached_property
    def widths(self) -> Silhouette | None:
        return self._silhouette(self.labels) if 1 < self.k < self.n and self.p else None

    @cached_property
    def fidelity(self) -> float | None:
        """The main tree's cophenetic correlation."""
        if self.n > self.pair_rows:
            self.reasons["fidelity"] = f"It is computed for up to {self.pair_rows:,} rows."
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
            self.reasons["outliers"] = (
                "It needs at least two more rows than independent variables, and this table has "
                f"{self.n:,} rows for {self.p:,} variables."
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
        metrics = [m for m in METRICS if m != "mahalanobis" or len(self.trial) > self.p + 1]
        if canonical(self.metric) not in map(canonical, metrics):
            metrics.append(self.metric)
        table = compare_linkages(self.trial, (*LINKAGES, self.method), metrics)
        if np.isnan(table.correlations).all():
            self.reasons["table"] = "All the distances are equal, so no tree fits them better."
            return None
        return table

    @cached_property
    def effect(self) -> PCAEffect | None:
        if self._lacks("effect", 2):
            return None
        if (self.trial.max() == self.trial.min()).all():
            self.reasons["effect"] = "The sampled rows are all identical."
            return None
        assert self.components is not None
        # Already scaled by all the rows, so a column that is constant in the sample does no harm.
        k, kept = min(max(self.k, 2), len(self.trial) - 1), self.components.choose("variance")
        return pca_effect(self.trial, k=k, rule=min(kept, len(self.trial)), scale=False)
