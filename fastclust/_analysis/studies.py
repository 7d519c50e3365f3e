"""Ranking metrics and linkages by cophenetic correlation."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._agglomerate.build import build_tree
from .._agglomerate.rules import Method, MethodName, as_method
from .._distance.inputs import as_rows, to_source
from .._distance.metrics import MetricLike, Missing, as_metric, takes_categories
from .._runtime.arrays import FloatArray, require_table
from .._runtime.job import Job
from .._runtime.results import Names, Result, Table, row_names_of
from .._runtime.sparse import is_sparse
from .._tree.cophenetic import correlate
from .._tree.tree import as_tree

LINKAGES: tuple[MethodName, ...] = ("single", "complete", "average", "centroid", "median", "ward")
METRICS = ("euclidean", "sqeuclidean", "manhattan", "mahalanobis")

# By the name that the result gives a metric: the array, and the metric with its arguments.
_Inputs = dict[Any, tuple[Any, Any]]


def as_list(names: Any, what: str) -> tuple[Any, ...]:
    chosen = (names,) if isinstance(names, str) or callable(names) else tuple(dict.fromkeys(names))
    if not chosen:
        raise ValueError(f"{what} is empty.")
    return chosen


@dataclass(frozen=True, eq=False, repr=False)
class LinkageComparison(Result):
    """How well each linkage's tree keeps the distances of each metric.

    Attributes
    ----------
    correlations : ndarray of float
        Cophenetic correlations, with a row for each metric and a column for each method. One is NaN
        if its distances or its heights are all equal.
    metrics, methods : tuple
        What was compared, in the order given and without repeats.
    trees : dict
        The linkage matrix of each (metric, method).
    row_names : tuple or None
        The index of X, if it was a data frame.
    """

    correlations: FloatArray
    metrics: tuple[MetricLike, ...]
    methods: tuple[MethodName, ...]
    trees: dict[tuple[MetricLike, MethodName], FloatArray]
    row_names: tuple[Hashable, ...] | None = None

    @property
    def best(self) -> tuple[MetricLike, MethodName]:
        """The (metric, method) with the highest correlation."""
        scores = np.nan_to_num(self.correlations, nan=-2)
        # The first of those that differ only by rounding.
        row, column = divmod((scores >= scores.max() - 1e-12).argmax(), len(self.methods))
        return self.metrics[row], self.methods[column]

    def table(self) -> Table:
        metric, method = self.best
        title = f"Cophenetic correlations; the best is {method} linkage on {metric} distance"
        return Table(title, "metric", self.metrics, dict(zip(self.methods, self.correlations.T)))


def default_metrics(rows: int, columns: int) -> tuple[str, ...]:
    """The metrics to compare on a dense table without gaps."""
    # With just one more row than columns, all Mahalanobis distances are equal.
    return METRICS if rows > columns + 1 else METRICS[:-1]


def _read_for_each(X: Any, metrics: Sequence[Any], missing: Missing) -> _Inputs:
    """Metrics that take plain numbers share one converted copy of the table."""
    inputs, numbers = {}, X
    for metric in metrics:
        # These need a frame's own types or names.
        if takes_categories(metric) or not as_metric(metric).in_one_space:
            inputs[metric] = as_rows(X, metric, missing=missing)
        else:
            inputs[metric] = as_rows(numbers, metric, missing=missing)
            numbers = inputs[metric][0]
    return inputs


def rank_linkages(
    inputs: _Inputs,
    rules: dict[MethodName, Method],
    job: Job,
    *,
    as_in_r: bool = False,
    row_names: Names | None = None,
) -> LinkageComparison:
    """Build each rule's tree on each input, and correlate it with that input's distances.

    With `as_in_r`, centroid and median linkage are R's under any metric but Euclidean.
    """
    correlations, trees = np.empty((len(inputs), len(rules))), {}
    quiet = Job(job.workers)  # the one bar counts trees
    with job.bar("trees", correlations.size) as bar:
        for i, (name, (array, metric)) in enumerate(inputs.items()):
            source = to_source(array, metric, quiet)
            for j, (method, rule) in enumerate(rules.items()):
                rule = rule.as_in_r() if as_in_r and not as_metric(metric).euclidean else rule
                trees[name, method] = Z = build_tree(array, metric, rule, quiet)
                correlations[i, j] = correlate(as_tree(Z), source, quiet)
                bar.update(1)
    if np.isnan(correlations).all():
        raise ValueError("All rows are equally far apart, so no linkage fits best.")
    return LinkageComparison(correlations, tuple(inputs), tuple(rules), trees, row_names)


def compare_linkages(
    X: ArrayLike,
    methods: MethodName | Sequence[MethodName] = LINKAGES,
    metrics: MetricLike | Sequence[MetricLike] | None = None,
    *,
    missing: Missing = "raise",
    workers: int | None = None,
    progress: bool = False,
) -> LinkageComparison:
    """Rank metrics and linkages by cophenetic correlation (Carvalho, Munita and Lapolli 2019).

    Under any metric but Euclidean, centroid and median are those of R's `hclust`, and ward is its
    ward.D2.

    Parameters
    ----------
    X : array-like or data frame
        At least 3 observations. They are used as given, so transform or standardise them first.
    methods : str or sequence of str
        The linkages; by default single, complete, average, centroid, median and Ward's.
    metrics : str, callable or sequence of them, optional
        By default Euclidean, squared Euclidean, Manhattan and, given at least two more rows than
        columns and a dense table without gaps, Mahalanobis.
    missing : {"raise", "pairwise"}
        As for `linkage`.
    workers : int, optional
        The number of threads; by default, one for each usable CPU.
    progress : bool
        Whether to show a bar that counts the trees.

    Returns
    -------
    LinkageComparison
        The `correlations`, the `trees`, and the `best` pair of metric and method.

    Examples
    --------
    >>> X = [[0, 1], [1, 0], [1, 1], [8, 9], [9, 8], [9, 9]]
    >>> ranking = compare_linkages(X, ["single", "average"], ["euclidean"])
    >>> ranking.best
    ('euclidean', 'average')
    """
    job, table = Job(workers, progress), X
    if metrics is None:
        table = as_rows(X, "euclidean", missing=missing)[0]
        is_full = missing == "raise" and not is_sparse(X) and table.ndim == 2
        metrics = default_metrics(*table.shape) if is_full else METRICS[:-1]
    methods, metrics = as_list(methods, "methods"), as_list(metrics, "metrics")
    rules = {name: as_method(name) for name in methods}
    inputs = _read_for_each(table, metrics, missing)
    require_table(inputs[metrics[0]][0], "X", 3)
    return rank_linkages(inputs, rules, job, as_in_r=True, row_names=row_names_of(X))


def best_usable(
    comparison: LinkageComparison, only: MetricLike | None = None
) -> tuple[MetricLike, MethodName]:
    """The (metric, method) with the highest correlation, among those that suit each other.

    `only` restricts the choice to that metric.
    """
    scores = {
        (metric, method): np.nan_to_num(comparison.correlations[i, j], nan=-1)
        for i, metric in enumerate(comparison.metrics)
        for j, method in enumerate(comparison.methods)
        if only in (None, metric) and as_method(method).suits(metric)
    }
    return max(scores, key=scores.__getitem__)
