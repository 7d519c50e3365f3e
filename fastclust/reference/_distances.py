"""The common metrics by their definitions, and the square matrix of any input."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Metric = str | Callable[[Floats, Floats], float]


def power_of_two(values: Floats) -> Floats:
    """A unit near each value. Dividing by it rounds nothing, and keeps squares within range."""
    return np.ldexp(0.5, np.frexp(values)[1])


def norms(rows: Floats) -> Floats:
    """The Euclidean length of each row."""
    unit = power_of_two(np.abs(rows).max(axis=-1))
    return unit * np.sqrt(((rows / unit[..., None]) ** 2).sum(axis=-1))


def directions(rows: Floats) -> Floats:
    return rows / norms(rows)[..., None]


def centred(rows: Floats) -> Floats:
    """Each row less its mean. The second pass removes what rounding left of a large mean."""
    once = rows - rows.mean(axis=-1, keepdims=True)
    return once - once.mean(axis=-1, keepdims=True)


def _cosine(u: Floats, V: Floats) -> Floats:
    """For unit vectors 1 - u.v is half the squared distance, which cannot round below 0."""
    return ((directions(u) - directions(V)) ** 2).sum(axis=1) / 2


def _share(part: Floats, whole: Floats) -> Floats:
    """The quotient, where 0 / 0 counts as 0."""
    return part / np.where(whole == 0, 1, whole)


def midranks(rows: Floats) -> Floats:
    below, level = rows[..., None] > rows[..., None, :], rows[..., None] == rows[..., None, :]
    return below.sum(axis=-1) + (level.sum(axis=-1) + 1) / 2


def _haversine(u: Floats, V: Floats) -> Floats:
    north, east = (np.sin((u - V) / 2) ** 2).T
    return 2 * np.arcsin(np.sqrt(np.minimum(north + np.cos(u[0]) * np.cos(V[:, 0]) * east, 1)))


# Each gives the distances from one row u to all the rows of V.
METRICS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "euclidean": lambda u, V: norms(u - V),
    "sqeuclidean": lambda u, V: ((u - V) ** 2).sum(axis=1),
    "cityblock": lambda u, V: np.abs(u - V).sum(axis=1),
    "chebyshev": lambda u, V: np.abs(u - V).max(axis=1),
    "cosine": _cosine,
    "correlation": lambda u, V: _cosine(centred(u), centred(V)),
    "spearman": lambda u, V: _cosine(centred(midranks(u)), centred(midranks(V))),
    "haversine": _haversine,
    "hamming": lambda u, V: (u != V).mean(axis=1),
    "jaccard": lambda u, V: _share(
        np.logical_xor(u, V).sum(axis=1), np.logical_or(u, V).sum(axis=1)
    ),
    "canberra": lambda u, V: _share(np.abs(u - V), np.abs(u) + np.abs(V)).sum(axis=1),
    "braycurtis": lambda u, V: np.abs(u - V).sum(axis=1) / np.abs(u + V).sum(axis=1),
}
METRICS["manhattan"] = METRICS["cityblock"]


def condensed_distances(X: Floats, metric: Metric) -> Floats:
    """The distance of every pair of rows, in the order (0, 1), (0, 2), ..., (1, 2), ..."""
    if X.size == 0 or not np.isfinite(X).all():
        raise ValueError("The observations must be finite, and not empty.")
    if callable(metric):
        return np.array([metric(u, v) for i, u in enumerate(X) for v in X[i + 1 :]], float)
    if metric not in METRICS:
        raise ValueError(
            f"The reference has no metric {metric!r}. Pass the distances themselves, a function "
            f"of two rows, or one of {', '.join(METRICS)}."
        )
    with np.errstate(invalid="ignore", divide="ignore"):  # The caller refuses what is undefined.
        return np.concatenate([METRICS[metric](u, X[i + 1 :]) for i, u in enumerate(X)])


def distance_matrix(y: ArrayLike, metric: Metric) -> Floats:
    """A new square matrix from observations, condensed distances or a precomputed square."""
    values = np.asarray(y, float)
    if values.ndim == 2 and metric == "precomputed":
        square = values.shape == values.T.shape and not values.diagonal().any()
        if not (square and np.allclose(values, values.T, rtol=1e-9, atol=0, equal_nan=True)):
            raise ValueError("A precomputed matrix must be symmetric, with 0 on its diagonal.")
        values = values[np.triu_indices(len(values), 1)]
    elif values.ndim == 2:
        values = condensed_distances(values, metric)
    n = (1 + math.isqrt(1 + 8 * values.size)) // 2
    if n < 2 or values.shape != (n * (n - 1) // 2,):
        raise ValueError("y must hold n >= 2 rows, or their n (n - 1) / 2 condensed distances.")
    if not (np.isfinite(values) & (values >= 0)).all():
        raise ValueError("Every distance must be finite, and not negative.")
    D = np.zeros((n, n))
    D[~np.tri(n, dtype=bool)] = values
    return D + D.T
