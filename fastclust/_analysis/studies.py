"""Two published study designs, each in one call."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from .._agglomerate.choose import build_tree
from .._agglomerate.rules import CENTROID, MEDIAN, as_method
from .._compare.concordance import goodman_kruskal_gamma
from .._compare.correlation import bakers_gamma, tree_correlation
from .._compare.partitions import fowlkes_mallows
from .._distance.inputs import to_source
from .._distance.metrics import canonical
from .._pca.columns import standardize_for
from .._pca.components import PCA, pca
from .._runtime.arrays import Floats, as_count, as_floats, as_table
from .._runtime.job import Job
from .._runtime.results import Names, Result, Table, row_names_of
from .._tree.cophenetic import correlate
from .._tree.cuts import cutree
from .._tree.tree import as_tree

LINKAGES = ("single", "complete", "average", "centroid", "median", "ward")
METRICS = ("euclidean", "sqeuclidean", "manhattan", "mahalanobis")


def _as_list(names: Any, what: str) -> Names:
    chosen = (names,) if isinstance(names, str) or callable(names) else tuple(dict.fromkeys(names))
    if not chosen:
        raise ValueError(f"{what} is empty.")
    return chosen


@dataclass(frozen=True, eq=False, repr=False)
class LinkageComparison(Result):
    """Cophenetic `correlations`, metrics x methods, and the `trees` by (metric, method)."""

    correlations: Floats
    metrics: Names
    methods: Names
    trees: dict[tuple[Any, str], Floats]
    row_names: Names | None = None

    @property
    def best(self) -> tuple[Any, str]:
        """The (metric, method) with the highest correlation."""
        scores = np.nan_to_num(self.correlations, nan=-2)
        # The first of those that differ only by rounding.
        row, column = divmod((scores >= scores.max() - 1e-12).argmax(), len(self.methods))
        return self.metrics[row], self.methods[column]

    def table(self) -> Table:
        title = "Cophenetic correlations; the best is {1} linkage on {0} distance".format(
            *self.best
        )
        return Table(title, "metric", self.metrics, dict(zip(self.methods, self.correlations.T)))


def compare_linkages(
    X: Any,
    methods: Sequence[str] = LINKAGES,
    metrics: Sequence[Any] | None = None,
    *,
    workers: int | None = None,
    progress: bool = False,
) -> LinkageComparison:
    """Rank metrics and linkages by cophenetic correlation (Carvalho, Munita and Lapolli 2019).

    X is used as given, so transform or standardise it first. The metrics are by default Euclidean,
    squared Euclidean, Manhattan and, given two more rows than columns, Mahalanobis. Under any
    metric but Euclidean, centroid and median are those of R's `hclust`, and ward is its ward.D2.
    """
    rows, job = as_table(X, min_rows=3), Job(workers)
    if metrics is None:
        # With just one more row than columns, all Mahalanobis distances are equal.
        metrics = METRICS if rows.shape[0] > rows.shape[1] + 1 else METRICS[:-1]
    methods, metrics = _as_list(methods, "methods"), _as_list(metrics, "metrics")
    rules, kinds = [as_method(name) for name in methods], [canonical(name) for name in metrics]
    correlations, trees = np.empty((len(metrics), len(methods))), {}
    with Job(progress=progress).bar("trees", correlations.size) as bar:
        for i, kind in enumerate(kinds):
            source = to_source(rows, kind, job)
            for j, rule in enumerate(rules):
                if kind != "euclidean" and rule.rule in (CENTROID, MEDIAN):
                    rule = rule._replace(rooted=True)
                trees[metrics[i], methods[j]] = Z = build_tree(rows, kind, rule, job)
                correlations[i, j] = correlate(as_tree(Z), source, job)
                bar.update(1)
    if np.isnan(correlations).all():
        raise ValueError("All rows of X are equally far apart, so no linkage fits best.")
    return LinkageComparison(correlations, metrics, methods, trees, row_names_of(X))


@dataclass(frozen=True, eq=False, repr=False)
class LinkageEffect(Result):
    """One linkage's tree on all variables (`full`) against its tree on the components (`pca`)."""

    full_tree: Floats
    pca_tree: Floats
    cophenetic_full: float
    cophenetic_pca: float
    pca_vs_full_distances: float
    tree_correlation: float
    bakers_gamma: float
    goodman_kruskal_gamma: float
    fowlkes_mallows: float
    sizes_full: tuple[int, ...]
    sizes_pca: tuple[int, ...]

    def table(self) -> Table:
        title = "The tree on all variables against the tree on the components"
        return Table(title, "measure", _MEASURES, {"value": [getattr(self, m) for m in _MEASURES]})


_MEASURES = [field.name for field in fields(LinkageEffect) if not field.name.endswith("_tree")]


@dataclass(frozen=True, eq=False, repr=False)
class PCAEffect(Result):
    """`effects[method]`, or just `result[method]`, holds each linkage's trees and scores."""

    effects: dict[str, LinkageEffect]
    pca: PCA
    n_components: int
    k: int
    row_names: Names | None = None

    def __getitem__(self, method: str) -> LinkageEffect:
        return self.effects[method]

    def __iter__(self) -> Iterator[str]:
        return iter(self.effects)

    def table(self) -> Table:
        columns = {name: [getattr(e, name) for e in self.effects.values()] for name in _MEASURES}
        title = (
            f"Trees on {len(self.pca.center)} variables and on {self.n_components} components, "
            f"cut into {self.k} clusters"
        )
        return Table(title, "method", list(self.effects), columns)


def pca_effect(
    X: Any,
    *,
    k: int = 3,
    rule: str | int = "variance",
    threshold: float = 0.8,
    methods: Sequence[str] = LINKAGES,
    scale: bool = True,
    workers: int | None = None,
    progress: bool = False,
) -> PCAEffect:
    """Measure how clustering on principal components changes each linkage's tree.

    This is the design of Sigma J Eng Nat Sci 43(5), 2025. Variables are standardised, unless
    `scale` is false. `rule` and `threshold` go to `PCA.choose`; `rule` may also be a number of
    components. Read the Fowlkes-Mallows index beside the cluster sizes: 1 can mean only that both
    trees split off the same outliers.
    """
    n, job = len(as_table(X, min_rows=3)), Job(workers)
    k, fit = as_count(k, "k", 2, n - 1), pca(X, scale=scale)
    rules = {name: as_method(name) for name in _as_list(methods, "methods")}
    if isinstance(rule, str):
        kept = fit.choose(rule, threshold)
    else:
        kept = as_count(rule, "The number of components", 1, len(fit.sdev))
    rows = as_floats(standardize_for("euclidean", X) if scale else X, "X")
    # BLAS rounds by position, but equal rows need equal scores if they are to tie in both trees.
    _, first, copy_of = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    tables = rows, as_floats(fit.scores[first[copy_of.ravel()], :kept], "X")
    all_variables, components = (to_source(table, "euclidean", job) for table in tables)
    effects = {}
    with Job(progress=progress).bar("linkages", len(rules)) as bar:
        for name, method in rules.items():
            full, reduced = (build_tree(table, "euclidean", method, job) for table in tables)
            cuts = cutree(full, k), cutree(reduced, k)
            effects[name] = LinkageEffect(
                full,
                reduced,
                correlate(as_tree(full), all_variables, job),
                correlate(as_tree(reduced), components, job),
                correlate(as_tree(reduced), all_variables, job),
                tree_correlation(full, reduced),
                bakers_gamma(full, reduced),
                goodman_kruskal_gamma(full, reduced),
                fowlkes_mallows(*cuts),
                *(tuple(np.bincount(labels)[1:].tolist()) for labels in cuts),
            )
            bar.update(1)
    return PCAEffect(effects, fit, kept, k, row_names_of(X))
