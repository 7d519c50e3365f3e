"""SciPy's metrics by name: checking their arguments and preparing the rows for their formulas."""

import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._runtime.arrays import Floats, as_floats, read_only, require_finite
from .._runtime.jit import kernel
from .._runtime.job import SLICE, spans
from . import formulas
from .scale import half_spread, rescale, rescale_each
from .source import Points
from .tile import pack

_ALIASES = {
    "chebyshev": "ch cheb cheby chebychev",
    "cityblock": "c cb cblock manhattan",
    "correlation": "co",
    "cosine": "cos",
    "euclidean": "e eu euclid",
    "hamming": "h ha hamm matching",
    "jaccard": "j ja jacc",
    "jensenshannon": "js",
    "mahalanobis": "mah mahal",
    "minkowski": "m mi pnorm",
    "seuclidean": "s se",
    "sqeuclidean": "sqe sqeuclid",
}
_CANONICAL = {alias: name for name, aliases in _ALIASES.items() for alias in aliases.split()}

# These compare counts, shares or presence, so centring or rotating the rows destroys their meaning.
OF_AMOUNTS = frozenset(
    {"braycurtis", "canberra", "dice", "hamming", "jaccard", "jensenshannon", "rogerstanimoto"}
    | {"russellrao", "sokalsneath", "yule"}
)

# As in vegan, a direction with less than this share of the largest variance is null.
NULL_VARIANCE = math.sqrt(np.finfo(np.float64).eps)


def canonical(metric: Any) -> Any:
    """The main name of a metric; a callable as it is."""
    if callable(metric):
        return metric
    if not isinstance(metric, str):
        raise TypeError("2nd argument metric must be a string identifier or a function.")
    name = _CANONICAL.get(metric.lower(), metric.lower())
    if name not in METRICS and name != "precomputed":
        raise ValueError(f"Unknown Distance Metric: {metric}. Choose from {', '.join(METRICS)}.")
    return name


def prepare(rows: Floats, metric: str, options: dict[str, Any]) -> Points:
    """Check observations, and make them a source of distances under a canonical metric."""
    if options:
        known = list(inspect.signature(METRICS[metric]).parameters)[2:]
        for option in options.keys() - known:
            raise TypeError(f"The {metric} metric takes no argument {option!r}.")
    return METRICS[metric](rows, half_spread(rows), **options)


def _points(
    kind: Any,
    rows: Floats,
    weights: Floats | None = None,
    *,
    extra: Floats | None = None,
    constant: float = 0.0,
    exponent: int = 0,
) -> Points:
    features = rows.shape[1]
    if extra is not None:
        rows = np.concatenate((rows, extra[:, None]), axis=1)
    return kind(read_only(rows), pack(rows), features, weights, constant, exponent)


def _per_column(values: Any, name: str, rows: Floats) -> Floats | None:
    if values is None:
        return None
    values = as_floats(values, name)
    if values.shape != rows.shape[1:]:
        raise ValueError(
            f"{name} must have same size as input vector. {values.shape} vs. {rows.shape[1]}"
        )
    require_finite(values, name)
    if (values < 0).any():
        raise ValueError(f"Input {name.lower()} should be all non-negative")
    return values


def _total_weight(weights: Floats | None, rows: Floats) -> float:
    if weights is not None and not weights.any():
        raise ValueError("Weights must not all be zero.")
    return float(rows.shape[1] if weights is None else weights.cumsum()[-1])


def _of_differences(kind: Any, degree: int) -> Callable[..., Points]:
    def make(rows: Floats, spread: float, w: Any = None) -> Points:
        rows, exponent = rescale(rows, spread)
        return _points(kind, rows, _per_column(w, "Weights", rows), exponent=degree * exponent)

    return make


def _chebyshev(rows: Floats, spread: float, w: Any = None) -> Points:
    weights = _per_column(w, "Weights", rows)
    counted = None if weights is None else weights > 0
    return _of_differences(formulas.Chebyshev, 1)(rows, spread, counted)


def _minkowski(rows: Floats, spread: float, p: float = 2.0, w: Any = None) -> Points:
    if not p > 0:
        raise ValueError("p must be greater than 0")
    if name := {1.0: "cityblock", 2.0: "euclidean", math.inf: "chebyshev"}.get(float(p)):
        return METRICS[name](rows, spread, w)
    # High powers overflow at ordinary scales, so always bring the differences near 1.
    rows, exponent = rescale(rows, spread)
    more = math.frexp(math.ldexp(spread, -exponent))[1]
    weights = _per_column(w, "Weights", rows)
    return _points(
        formulas.Minkowski, rows * 2.0**-more, weights, constant=float(p), exponent=exponent + more
    )


def _seuclidean(rows: Floats, spread: float, V: Any = None) -> Points:
    exponent = 0
    if V is None:
        for column in np.flatnonzero((rows == rows[0]).all(axis=0)):
            raise ValueError(f"Column {column} is constant, so seuclidean cannot scale it.")
        rows = rescale_each(rows, axis=0)
        V = rows.var(axis=0, ddof=1)
    else:
        rows, exponent = rescale(rows, spread)
    variances = _per_column(V, "Variances", rows)
    if variances is not None and not variances.all():
        raise ValueError(f"The variance V of column {variances.argmin()} is zero.")
    return _points(formulas.StandardizedEuclidean, rows, variances, exponent=exponent)


def whiten(rows: Floats) -> Floats:
    """Centred rows with identity covariance, in as many columns as that covariance has rank.

    Rank is judged on standardised columns, so that it does not depend on their units.
    """
    varied = rescale_each(rows, axis=0)[:, (rows != rows[0]).any(axis=0)]
    if varied.size == 0:
        return varied
    centred = varied - varied.mean(axis=0)
    centred /= centred.std(axis=0, ddof=1)
    _, singular, axes = np.linalg.svd(np.linalg.qr(centred, mode="r"), full_matrices=False)
    kept = singular**2 > NULL_VARIANCE * singular[0] ** 2
    return _transform(centred, axes[kept].T * (math.sqrt(len(rows) - 1) / singular[kept]))


def _transform(rows: Floats, matrix: Floats) -> Floats:
    # Unlike BLAS, einsum treats every row alike, so equal rows stay exactly equal.
    blocks = spans(len(rows), 8 * SLICE // matrix.size)
    return np.concatenate([np.einsum("ij,jk->ik", rows[a:b], matrix) for a, b in blocks])


def _mahalanobis(rows: Floats, spread: float, VI: Any = None) -> Points:
    n, d = rows.shape
    if VI is None and n <= d:
        raise ValueError(
            f"The number of observations ({n}) is too small; the covariance matrix is singular. "
            f"For observations with {d} dimensions, at least {d + 1} observations are required."
        )
    if VI is None:
        white = whiten(rows) if spread else np.zeros((n, 1))
    else:
        white = _transform(rows - rows[0], _square_root(as_floats(VI, "VI"), d))
    return prepare(read_only(white), "euclidean", {})


def _square_root(inverse: Floats, d: int) -> Floats:
    if inverse.shape != (d, d):
        raise ValueError(f"VI must have shape {(d, d)}, not {inverse.shape}.")
    require_finite(inverse, "VI")
    units = np.sqrt(np.where(inverse.diagonal() > 0, inverse.diagonal(), 1.0))
    values, vectors = np.linalg.eigh(0.5 * (inverse + inverse.T) / np.outer(units, units))
    if values[0] < -NULL_VARIANCE * abs(values[-1]):
        raise ValueError("VI must be positive semi-definite, as an inverse covariance is.")
    return units[:, None] * vectors * np.sqrt(np.maximum(values, 0.0))


@kernel
def _norms(rows: Floats, weights: Floats, out: Floats) -> None:
    """Row lengths, summed in the order of `formulas.Cosine`."""
    d = rows.shape[1]
    for i in range(len(rows)):
        even = odd = last = 0.0
        for k in range(0, d - 1, 2):
            even += rows[i, k] * rows[i, k] * weights[k]
            odd += rows[i, k + 1] * rows[i, k + 1] * weights[k + 1]
        if d % 2:
            last = rows[i, d - 1] * rows[i, d - 1] * weights[d - 1]
        out[i] = math.sqrt(even + odd + last)


def directions(rows: Floats, centre: bool, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """The rows whose angles give cosine distance (or, centred, correlation), and their lengths."""
    rows = rescale_each(rows, axis=1)
    if centre:
        counted = rows if weights is None else rows[:, weights > 0]
        for row in np.flatnonzero(counted.min(axis=1) == counted.max(axis=1)):
            raise ValueError(f"Row {row} is constant, so its correlation distance is undefined.")
        rows = rows - np.average(rows, axis=1, weights=weights, keepdims=True)
    norms = np.empty(len(rows))
    each = read_only(np.ones(rows.shape[1])) if weights is None else weights
    _norms(read_only(rows), each, norms)
    if not norms.all():
        raise ValueError(f"Row {norms.argmin()} is all zero, so its cosine distance is undefined.")
    return rows, norms


def _angular(centre: bool) -> Callable[..., Points]:
    def make(rows: Floats, spread: float, w: Any = None) -> Points:
        weights = _per_column(w, "Weights", rows)
        _total_weight(weights, rows)
        rows, norms = directions(rows, centre, weights)
        return _points(formulas.Cosine, rows, weights, extra=norms)

    return make


def _jensenshannon(rows: Floats, spread: float) -> Points:
    for row in np.flatnonzero((rows.min(axis=1) < 0) | ~rows.any(axis=1)):
        raise ValueError(f"Row {row} has a negative value or is all zero: it is no distribution.")
    rows = rescale_each(rows, axis=1)
    return _points(formulas.JensenShannon, rows / rows.sum(axis=1, keepdims=True))


def _of_values(kind: Any) -> Callable[..., Points]:
    def make(rows: Floats, spread: float, w: Any = None) -> Points:
        weights = _per_column(w, "Weights", rows)
        return _points(kind, rows, weights, constant=_total_weight(weights, rows))

    return make


def _boolean(kind: Any) -> Callable[..., Points]:
    def make(rows: Floats, spread: float, w: Any = None) -> Points:
        weights = _per_column(w, "Weights", rows)
        if kind is not formulas.Dice:  # SciPy's dice computes with the values as they are
            rows = (rows != 0).astype(np.float64)
        # Summed in order, as the formula sums, so that equal rows differ by exactly 0.
        true = rows.sum(axis=1) if weights is None else (rows * weights).cumsum(axis=1)[:, -1]
        return _points(kind, rows, weights, extra=true, constant=_total_weight(weights, rows))

    return make


METRICS: dict[str, Callable[..., Points]] = {
    "braycurtis": _of_values(formulas.BrayCurtis),
    "canberra": _of_values(formulas.Canberra),
    "chebyshev": _chebyshev,
    "cityblock": _of_differences(formulas.Manhattan, 1),
    "correlation": _angular(centre=True),
    "cosine": _angular(centre=False),
    "dice": _boolean(formulas.Dice),
    "euclidean": _of_differences(formulas.Euclidean, 1),
    "hamming": _of_values(formulas.Hamming),
    "jaccard": _boolean(formulas.Jaccard),
    "jensenshannon": _jensenshannon,
    "mahalanobis": _mahalanobis,
    "minkowski": _minkowski,
    "rogerstanimoto": _boolean(formulas.RogersTanimoto),
    "russellrao": _boolean(formulas.RussellRao),
    "seuclidean": _seuclidean,
    "sokalsneath": _boolean(formulas.SokalSneath),
    "sqeuclidean": _of_differences(formulas.SquaredEuclidean, 2),
    "yule": _boolean(formulas.Yule),
}
