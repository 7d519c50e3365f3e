"""What clustering on principal components does to each linkage's tree."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, fields

from numpy.typing import ArrayLike

from .._agglomerate.build import build_tree
from .._agglomerate.rules import MethodName, as_method
from .._compare.concordance import goodman_kruskal_gamma
from .._compare.correlation import bakers_gamma, tree_correlation
from .._compare.partitions import fowlkes_mallows
from .._distance.inputs import to_source
from .._pca.columns import standardize_for
from .._pca.components import PCA, Rule, pca
from .._runtime.arrays import FloatArray, as_count, as_floats, as_table
from .._runtime.job import Job
from .._runtime.results import Result, Table, row_names_of
from .._runtime.rows import first_copies
from .._tree.cophenetic import correlate
from .._tree.cuts import cutree
from .._tree.tree import as_tree
from .cautions import cluster_sizes
from .studies import LINKAGES, as_list


@dataclass(frozen=True, eq=False, repr=False)
class LinkageEffect(Result):
    """One linkage's tree on all variables (`full`) against its tree on the components (`pca`).

    Attributes
    ----------
    full_tree, pca_tree : ndarray of float
        The two linkage matrices.
    cophenetic_full, cophenetic_pca : float
        Each tree's cophenetic correlation with the distances that it was built from.
    pca_vs_full_distances : float
        The cophenetic correlation of `pca_tree` with the distances on all variables.
    tree_correlation : float
        Pearson's correlation of the two trees' cophenetic distances.
    bakers_gamma, goodman_kruskal_gamma : float
        How well the trees agree on the order in which pairs of rows merge.
    fowlkes_mallows : float
        How well their cuts into k clusters agree. It can be 1 merely because both split off the
        same outliers, so read it beside the sizes.
    sizes_full, sizes_pca : tuple of int
        The sizes of the clusters of those cuts.
    """

    full_tree: FloatArray
    pca_tree: FloatArray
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
    """What clustering on principal components does to each linkage's tree.

    Attributes
    ----------
    effects : dict
        A `LinkageEffect` for each method. `result[method]` is short for `result.effects[method]`.
    pca : PCA
        The analysis that gave the components.
    n_components : int
        How many of them were clustered on.
    k : int
        The number of clusters that each tree was cut into.
    row_names : tuple or None
        The index of X, if it was a data frame.
    """

    effects: dict[MethodName, LinkageEffect]
    pca: PCA
    n_components: int
    k: int
    row_names: tuple[Hashable, ...] | None = None

    def __getitem__(self, method: MethodName) -> LinkageEffect:
        return self.effects[method]

    def __iter__(self) -> Iterator[MethodName]:
        return iter(self.effects)

    def table(self) -> Table:
        columns = {name: [getattr(e, name) for e in self.effects.values()] for name in _MEASURES}
        title = (
            f"Trees on {len(self.pca.center)} variables and on {self.n_components} components, "
            f"cut into {self.k} clusters"
        )
        return Table(title, "method", list(self.effects), columns)


def pca_effect(
    X: ArrayLike,
    *,
    k: int = 3,
    rule: Rule | int = "variance",
    threshold: float = 0.8,
    methods: MethodName | Sequence[MethodName] = LINKAGES,
    scale: bool = True,
    workers: int | None = None,
    progress: bool = False,
) -> PCAEffect:
    """Measure how clustering on principal components changes each linkage's tree.

    This is the design of Sigma J Eng Nat Sci 43(5), 2025. All distances are Euclidean.

    Parameters
    ----------
    X : array-like or data frame
        At least 3 observations.
    k : int
        The number of clusters at which the trees' cuts are compared.
    rule : {"variance", "mean", "kaiser", "elbow"} or int
        How `PCA.choose` picks the number of components, or that number itself.
    threshold : float
        The share of the variance that the "variance" rule must exceed.
    methods : str or sequence of str
        The linkages; by default single, complete, average, centroid, median and Ward's.
    scale : bool
        Whether to standardise the variables first.
    workers : int, optional
        The number of threads; by default, one for each usable CPU.
    progress : bool
        Whether to show a bar that counts the linkages.

    Returns
    -------
    PCAEffect
        For each method, its two trees and the measures of their agreement.

    Examples
    --------
    >>> X = [[0, 1], [1, 0], [1, 1], [8, 9], [9, 8], [9, 9]]
    >>> effect = pca_effect(X, k=2)
    >>> effect.n_components, effect["ward"].fowlkes_mallows, effect["ward"].sizes_pca
    (1, 1.0, (3, 3))
    """
    n, job = len(as_table(X, min_rows=3)), Job(workers)
    k, fit = as_count(k, "k", 2, n - 1), pca(X, scale=scale)
    rules = {name: as_method(name) for name in as_list(methods, "methods")}
    if isinstance(rule, str):
        kept = fit.choose(rule, threshold)
    else:
        kept = as_count(rule, "The number of components", 1, len(fit.sdev))
    rows = as_floats(standardize_for("euclidean", X) if scale else X, "X")
    # BLAS rounds by position, but equal rows need equal scores if they are to tie in both trees.
    tables = rows, as_floats(fit.scores[first_copies(rows), :kept], "X")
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
                *(tuple(cluster_sizes(labels)) for labels in cuts),
            )
            bar.update(1)
    return PCAEffect(effects, fit, kept, k, row_names_of(X))
