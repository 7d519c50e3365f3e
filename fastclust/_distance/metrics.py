"""SciPy's metrics by name: checking their arguments and preparing the rows for their formulas."""

import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._runtime.arrays import Floats, as_floats, read_only, require_finite
from .._runtime.jit import kernel
from .._runtime.labels import in_order_of
from .._runtime.results import names_of
from . import formulas
from .scale import Extent, close_pair, extent_of, rescale, rescale_each, typical_row
from .source import Points
from .tile import pack
from .whitening import square_root, transform, whitening

MetricLike = str | Callable[..., float]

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

OF_PRESENCE = frozenset({"dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule"})
# These compare counts, shares or presence, so centring or rotating the rows destroys their meaning.
OF_AMOUNTS = OF_PRESENCE | {"braycurtis", "canberra", "hamming", "jensenshannon"}
OF_DIRECTIONS = frozenset({"correlation", "cosine"})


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


def takes_categories(metric: Any) -> bool:
    """Whether a metric can do without quantities. Hamming's only asks which values are equal."""
    name = str(metric).lower()
    return callable(metric) or _CANONICAL.get(name, name) == "hamming"


def by_column_name(options: dict[str, Any], X: Any) -> dict[str, Any]:
    """A metric's arguments, with those that name the columns of a frame put in its order."""
    columns = names_of(X)[1] if options else None
    return {key: in_order_of(columns, value, key) for key, value in options.items()}


def prepare(rows: Floats, metric: str, options: dict[str, Any], power: int = 1) -> Points:
    """Check observations, and make them a source of distances under a canonical metric.

    The distances are scaled so that the caller can raise them to `power`.
    """
    if options:
        known = list(inspect.signature(METRICS[metric]).parameters)[3:]
        for option in options.keys() - known:
            raise TypeError(f"The {metric} metric takes no argument {option!r}.")
    return METRICS[metric](rows, extent_of(rows), power, **options)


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


def _shift_columns(rows: Floats, exponents: Any) -> tuple[Floats, Extent]:
    """Move powers of two from the weights into the columns, so that one scale suits them all."""
    with np.errstate(over="ignore"):
        rows = read_only(np.ldexp(rows, exponents, order="C"))
    return rows, extent_of(rows, "X times its weights")


def _of_differences(kind: Any, inner: int, degree: int = 1) -> Callable[..., Points]:
    """A metric that sums differences to the power `inner`, and grows as their power `degree`."""

    def make(rows: Floats, extent: Extent, power: int, w: Any = None) -> Points:
        weights = _per_column(w, "Weights", rows)
        if weights is not None:
            shifts = np.frexp(weights)[1] // inner
            rows, extent = _shift_columns(rows * (weights > 0), shifts)
            weights = read_only(np.ldexp(weights, -inner * shifts))
        rows, exponent = rescale(rows, extent, max(inner, degree * power))
        return _points(kind, rows, weights, exponent=degree * exponent)

    return make


def _chebyshev(rows: Floats, extent: Extent, power: int, w: Any = None) -> Points:
    weights = _per_column(w, "Weights", rows)
    counted = None if weights is None else weights > 0
    return _of_differences(formulas.Chebyshev, inner=1)(rows, extent, power, counted)


def _minkowski(rows: Floats, extent: Extent, power: int, p: float = 2.0, w: Any = None) -> Points:
    if not p > 0:
        raise ValueError("p must be greater than 0")
    if name := {1.0: "cityblock", 2.0: "euclidean", math.inf: "chebyshev"}.get(float(p)):
        return METRICS[name](rows, extent, power, w)
    weights, (bottom, top) = _per_column(w, "Weights", rows), extent.exponents()
    weighting = 0 if weights is None else np.abs(np.frexp(weights)[1]).max()
    if max(p, power) * (max(top, 0) - bottom) + weighting < 900:
        return _points(formulas.Minkowski, rows, weights, constant=float(p))
    if weights is not None:
        rows, extent = _shift_columns(rows * (weights > 0), 0)
    rows, exponent = rescale(rows, extent, power)
    return _points(formulas.ScaledMinkowski, rows, weights, constant=float(p), exponent=exponent)


def _seuclidean(rows: Floats, extent: Extent, power: int, V: Any = None) -> Points:
    if V is None:
        for column in np.flatnonzero((rows == rows[0]).all(axis=0)):
            raise ValueError(f"Column {column} is constant, so seuclidean cannot scale it.")
        rows = rescale_each(rows, axis=0)
        V = rows.var(axis=0, ddof=1)
    variances = _per_column(V, "Variances", rows)
    assert variances is not None
    if not variances.all():
        raise ValueError(f"The variance V of column {variances.argmin()} is zero.")
    shifts = np.frexp(variances)[1] // 2
    rows, exponent = rescale(*_shift_columns(rows, -shifts), 2)
    variances = read_only(np.ldexp(variances, -2 * shifts))
    return _points(formulas.StandardizedEuclidean, rows, variances, exponent=exponent)


def _mahalanobis(rows: Floats, extent: Extent, power: int, VI: Any = None) -> Points:
    n, d = rows.shape
    if VI is None and n <= d:
        raise ValueError(
            f"The number of observations ({n}) is too small; the covariance matrix is singular. "
            f"For observations with {d} dimensions, at least {d + 1} observations are required."
        )
    rows, matrix = whitening(rows) if VI is None else (rows, square_root(as_floats(VI, "VI"), d))
    white = transform(rows - typical_row(rows), matrix) if matrix.size else np.zeros((n, 1))
    # Whitened rows are rounded, so rows much closer than this would keep under nine digits.
    if not close_pair(white, 2.0**-22 * np.abs(white).max(), rows):
        return prepare(read_only(white), "euclidean", {})
    shifts = np.frexp(np.abs(matrix).sum(axis=1))[1] + d.bit_length()
    rows, exponent = rescale(*_shift_columns(rows, shifts), 2)
    axes = read_only(np.ldexp(matrix.T, -shifts).flatten())
    return _points(formulas.Mahalanobis, rows, axes, exponent=exponent)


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
    def make(rows: Floats, extent: Extent, power: int, w: Any = None) -> Points:
        weights = _per_column(w, "Weights", rows)
        _total_weight(weights, rows)
        rows, norms = directions(rows, centre, weights)
        return _points(formulas.Cosine, rows, weights, extra=norms)

    return make


def _jensenshannon(rows: Floats, extent: Extent, power: int) -> Points:
    for row in np.flatnonzero((rows.min(axis=1) < 0) | ~rows.any(axis=1)):
        raise ValueError(f"Row {row} has a negative value or is all zero: it is no distribution.")
    rows = rescale_each(rows, axis=1)
    return _points(formulas.JensenShannon, rows / rows.sum(axis=1, keepdims=True))


def _of_values(kind: Any) -> Callable[..., Points]:
    def make(rows: Floats, extent: Extent, power: int, w: Any = None) -> Points:
        weights = _per_column(w, "Weights", rows)
        # These are ratios, so a common factor that keeps their sums finite changes nothing.
        room = 4 << rows.shape[1].bit_length()
        if kind is not formulas.Hamming and max(rows.max(), -rows.min()) > 1e308 / room:
            rows = rows / room
        return _points(kind, rows, weights, constant=_total_weight(weights, rows))

    return make


def _boolean(kind: Any) -> Callable[..., Points]:
    def make(rows: Floats, extent: Extent, power: int, w: Any = None) -> Points:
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
    "cityblock": _of_differences(formulas.Manhattan, inner=1),
    "correlation": _angular(centre=True),
    "cosine": _angular(centre=False),
    "dice": _boolean(formulas.Dice),
    "euclidean": _of_differences(formulas.Euclidean, inner=2),
    "hamming": _of_values(formulas.Hamming),
    "jaccard": _boolean(formulas.Jaccard),
    "jensenshannon": _jensenshannon,
    "mahalanobis": _mahalanobis,
    "minkowski": _minkowski,
    "rogerstanimoto": _boolean(formulas.RogersTanimoto),
    "russellrao": _boolean(formulas.RussellRao),
    "seuclidean": _seuclidean,
    "sokalsneath": _boolean(formulas.SokalSneath),
    "sqeuclidean": _of_differences(formulas.SquaredEuclidean, inner=2, degree=2),
    "yule": _boolean(formulas.Yule),
}
