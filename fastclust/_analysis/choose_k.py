"""Choosing the number of clusters."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from .._agglomerate.build import build_tree
from .._agglomerate.rules import METHODS, MethodName, as_method
from .._diana import divide
from .._distance.inputs import as_input, count_items, to_source
from .._distance.metrics import METRICS, MetricLike, MetricParams, Missing, as_metric, has_gaps
from .._distance.scale import extent_of
from .._kmeans.fit import best_labels, centre_rows, independent_streams
from .._pca.components import elbow, pca
from .._runtime.arrays import FloatArray, Floats, IntArray, Ints, as_count, read_only
from .._runtime.job import Job
from .._runtime.results import Result, Table, row_names_of
from .._runtime.rows import count_distinct
from .._tree.cuts import cut
from .._tree.tree import as_tree, require_leaves
from .dispersion import has_centres, log_dispersion, within
from .silhouette import cohesion

Criterion = Literal["elbow", "silhouette", "gap"]
GapRule = Literal["look_ahead", "one_se", "max"]

_SCORES = {"elbow": "wss", "silhouette": "silhouette", "gap": "gap"}
# A leap in the gap is at least so many standard errors, and so much in itself, since the errors of
# a large table are tiny.
_LEAP_ERRORS, _LEAP = 3, 0.2


@dataclass(frozen=True, eq=False, repr=False)
class ChosenK(Result):
    """The number of clusters that `choose_k` chose, and the curve that it was read from.

    Attributes
    ----------
    k : int
        The chosen number of clusters.
    criterion : {"elbow", "silhouette", "gap"}
        What chose it.
    ks : ndarray of int
        The numbers that were tried, from 1, or from 2 for the silhouette.
    scores : ndarray of float
        At each of `ks`: the within-cluster sum of squares, the mean silhouette width, or the gap,
        which is `expected_log_w - log_w`.
    labels : ndarray of int
        Each row's cluster at `k`, numbered from 1.
    errors, log_w, expected_log_w : ndarray of float or None
        For the gap statistic only, at each of `ks`: its standard error, the log of the data's
        dispersion, and the mean of that over the reference samples.
    row_names : tuple or None
        The index of X, if it was a data frame.
    """

    k: int
    criterion: Criterion
    ks: IntArray
    scores: FloatArray
    labels: IntArray
    errors: FloatArray | None = None
    log_w: FloatArray | None = None
    expected_log_w: FloatArray | None = None
    row_names: tuple[Hashable, ...] | None = None

    def table(self) -> Table:
        columns: dict[str, Any] = {_SCORES[self.criterion]: self.scores}
        if self.errors is not None:
            columns |= {"error": self.errors, "log_w": self.log_w, "expected": self.expected_log_w}
        return Table(f"The {self.criterion} criterion chooses k = {self.k}", "k", self.ks, columns)


def tree_by(method: str, array: Floats, metric: Any, job: Job) -> Floats:
    """The tree of a linkage, or of "diana", for what `as_input` returned."""
    if method == "diana":
        return divide(to_source(array, metric, job), job)
    return build_tree(array, metric, as_method(method), job)


class _Recipe(NamedTuple):
    method: str
    metric: Any
    k_max: int
    power: int

    def partitions(self, array: Floats, rng: Any, job: Job, Z: Any = None) -> Ints:
        """Codes for k = 1..k_max, all from one tree unless the method is k-means."""
        ks = np.arange(1, self.k_max + 1)
        if self.method == "kmeans":
            rows = centre_rows(array)[0]
            return np.array([best_labels(rows, k, 10, rng, job)[0] for k in ks.tolist()])
        tree = as_tree(tree_by(self.method, array, self.metric, job) if Z is None else Z)
        require_leaves(tree, count_items(array))
        return cut(tree, tree.n - ks)


class _Null(NamedTuple):
    """Uniform data in a box."""

    recipe: _Recipe
    n: int
    low: Floats
    high: Floats
    axes: Floats | None
    centre: Floats | None


def _replicate(null: _Null, rng: np.random.Generator, job: Job) -> Floats:
    rows = rng.uniform(null.low, null.high, (null.n, len(null.low)))
    if null.axes is not None:
        rows = np.einsum("ik,jk->ij", rows, null.axes) + null.centre
    rows = read_only(rows)
    recipe = null.recipe
    return log_dispersion(rows, recipe.metric, recipe.partitions(rows, rng, job), recipe.power, job)


def _null_model(recipe: _Recipe, array: Floats, reference: str | None) -> _Null:
    # A function may need values that are not negative, and a turned box reaches below 0.
    if reference is None and callable(recipe.metric) and array.min() >= 0:
        reference = "box"
    if reference == "box":
        return _Null(recipe, len(array), array.min(axis=0), array.max(axis=0), None, None)
    fit = pca(array)
    low, high = fit.scores.min(axis=0), fit.scores.max(axis=0)
    if recipe.metric == "euclidean":  # turning the box back would change no distance
        return _Null(recipe, len(array), low, high, None, None)
    return _Null(recipe, len(array), low, high, fit.loadings, fit.center)


def _by_rule(rule: str, gaps: Floats, errors: Floats, partitions: Ints) -> int:
    """The index of the k that a `GapRule` picks."""
    if rule == "max":
        return int(gaps.argmax())
    enough = np.append(gaps[:-1] >= gaps[1:] - errors[1:], True)
    if rule == "look_ahead":
        # Among clusters that are about equally far apart, the gap stalls until all are found.
        assured = gaps - np.maximum(_LEAP_ERRORS * errors, _LEAP)
        for leap in np.flatnonzero(assured[1:] > gaps[:-1]) + 1:
            # It also leaps in one skewed cloud, which is cut into a core and specks of its tail.
            sizes = np.bincount(partitions[leap])
            if sizes.max() <= 8 * np.median(sizes):
                enough[:leap] &= gaps[:leap] >= assured[leap]
    return int(enough.argmax())


def _is_plain_table(array: Any, metric: Any) -> bool:
    is_dense = isinstance(array, np.ndarray)
    return is_dense and as_metric(metric).in_one_space and not has_gaps(array, metric)


def _all_the_same(array: Any, metric: Any, job: Job) -> bool:
    if isinstance(array, np.ndarray) and metric == "precomputed":
        return not array.any()
    if _is_plain_table(array, metric):
        return extent_of(array).half_spread == 0
    source = to_source(array, metric, job)
    return not any(source.whole_rows(rows).any() for rows in source.strips())


def _require_fitting_metric(criterion: str, method: str, array: Any, metric: Any) -> None:
    if metric == "precomputed" and (criterion == "gap" or method == "kmeans"):
        raise ValueError("The gap statistic and k-means need observations, not distances.")
    if (criterion == "gap" or method == "kmeans") and not _is_plain_table(array, metric):
        raise ValueError(
            "The gap statistic and k-means need a full table of measurements, so not sparse rows, "
            'gaps, mixed columns or places. Use a linkage, and the "silhouette" or the "elbow".'
        )
    if method == "kmeans" and not has_centres(array, metric):
        raise ValueError(
            "k-means finds clusters by Euclidean distance only. With another metric, use a "
            'linkage, such as method="average".'
        )
    # SciPy's functions have the names of their metrics.
    name = getattr(getattr(metric, "func", metric), "__name__", as_metric(metric).name)
    if criterion == "gap" and name in METRICS and METRICS[name].of_amounts:
        raise ValueError(
            f"The gap statistic draws its reference samples evenly from a box, so they are not the "
            f'counts, shares or presences that the {name} metric compares. Use the "silhouette" or '
            'the "elbow" criterion.'
        )


def _require_one_of(name: str, value: Any, choices: Any) -> None:
    if value not in tuple(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}.")


def choose_k(
    X: ArrayLike,
    criterion: Criterion,
    *,
    method: MethodName | Literal["diana", "kmeans"] = "ward",
    k_max: int = 10,
    metric: MetricLike = "euclidean",
    Z: ArrayLike | None = None,
    n_refs: int = 50,
    rule: GapRule = "look_ahead",
    reference: Literal["pca", "box"] | None = None,
    power: Literal[1, 2] = 2,
    rng: int | np.random.Generator | None = None,
    metric_params: MetricParams = None,
    missing: Missing = "raise",
    absent: float | None = None,
    workers: int | None = None,
    progress: bool = False,
    client: Any = None,
) -> ChosenK:
    """Choose the number of clusters, up to `k_max` and below the number of rows.

    Parameters
    ----------
    X : array-like
        Observations. The silhouette and the elbow of a tree can also use distances.
    criterion : {"elbow", "silhouette", "gap"}
        The bend in the within-cluster sum of squares, the greatest mean silhouette width, or the
        gap statistic of Tibshirani, Walther and Hastie (2001). The gap statistic refuses metrics of
        counts, shares or presence, such as Bray-Curtis.
    method : str
        A linkage, "diana" or "kmeans". The tree is that of `linkage(pdist(X, metric), method)`.
    k_max : int
        The greatest number of clusters to try.
    metric : str or callable
        The metric of both the tree and the criterion. k-means needs Euclidean or squared Euclidean
        distance. Under any other, a cluster's sum of squares is that of its distances, divided by
        its size.
    Z : array-like, optional
        The tree of X under that method, if it is already built.
    n_refs : int
        The gap statistic's number of uniform samples.
    rule : {"look_ahead", "one_se", "max"}
        "one_se" is the paper's rule: the first k whose gap is within one standard error of the
        next. It stops early among clusters that are about equally far apart, so the default goes
        on if the gap later leaps far higher. "max" takes the greatest gap.
    reference : {"pca", "box"}, optional
        Lay the samples' box on the principal axes, or on the variables. The default is "pca",
        unless the metric is a function and X has no negative value.
    power : {2, 1}
        The power of the distances in the gap's dispersion. R's clusGap defaults to 1.
    rng : int or numpy.random.Generator, optional
        The source of the gap statistic's samples and of the starts of k-means.
    metric_params, missing, absent
        As for `linkage`.
    workers : int, optional
        The number of threads; by default, one for each usable CPU.
    progress : bool
        Whether to show progress bars.
    client : distributed.Client, optional
        A Dask cluster for the reference samples and the passes over all pairs.

    Returns
    -------
    ChosenK
        The chosen `k`, the `labels` of that cut, and the criterion's `scores` at each of `ks`.

    Examples
    --------
    >>> X = [[0, 1], [1, 0], [1, 1], [8, 9], [9, 8], [9, 9]]
    >>> chosen = choose_k(X, "silhouette")
    >>> chosen.k, chosen.labels.tolist()
    (2, [1, 1, 1, 2, 2, 2])
    """
    _require_one_of("criterion", criterion, _SCORES)
    _require_one_of("method", method, (*METHODS, "diana", "kmeans"))
    _require_one_of("rule", rule, get_args(GapRule))
    _require_one_of("reference", reference, ("pca", "box", None))
    _require_one_of("power", power, (2, 1))
    array, metric = as_input(X, metric, metric_params, missing, absent)
    job = Job(workers, progress, client)
    _require_fitting_metric(criterion, method, array, metric)
    if (n := count_items(array)) < 3:
        raise ValueError(f"Choosing k needs at least 3 rows, but X has {n}.")
    if _all_the_same(array, metric, job):
        raise ValueError("All rows of X are the same, so there are no clusters to count.")
    asked = k_max = min(as_count(k_max, "k_max", 2), n - 1)
    n_refs = as_count(n_refs, "n_refs", 2)
    if method == "kmeans":
        if Z is not None:
            raise ValueError('Z cannot be used with method="kmeans", which builds no tree.')
        k_max = min(k_max, count_distinct(array))
    recipe, rng = _Recipe(method, metric, k_max, power), np.random.default_rng(rng)
    ks = np.arange(1, k_max + 1)
    partitions = recipe.partitions(array, rng, Job(workers, progress), Z)
    gap = {}
    if criterion == "elbow":
        sums, exponent = within(array, metric, partitions, 2, job)
        # k-means stops at the number of distinct rows; from there on the curve is 0.
        best, scores = elbow(np.pad(sums, (0, asked - k_max))), np.ldexp(sums, exponent)
    elif criterion == "silhouette":
        ks = ks[1:]
        scores = cohesion(to_source(array, metric, job), partitions[1:], job).widths().mean(axis=1)
        best = int(scores.argmax())
    else:
        null, streams = _null_model(recipe, array, reference), independent_streams(rng, n_refs)
        samples = np.array(job.fan_out("reference samples", _replicate, null, streams))
        log_w = log_dispersion(array, metric, partitions, power, job)
        expected = samples.mean(axis=0)
        scores, errors = expected - log_w, samples.std(axis=0, ddof=1) * math.sqrt(1 + 1 / n_refs)
        best = _by_rule(rule, scores, errors, partitions)
        gap = {"errors": errors, "log_w": log_w, "expected_log_w": expected}
    k = int(ks[best])
    return ChosenK(
        k, criterion, ks, scores, partitions[k - 1] + 1, row_names=row_names_of(X), **gap
    )
