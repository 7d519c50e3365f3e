"""The distances of incomplete, mixed and sparse data, by their definitions."""

from collections.abc import Collection
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from ._distances import METRICS, Floats

# R scales a sum over the shared columns up to all of them. These are the roots taken after that.
_SUMS = {"euclidean": 2, "sqeuclidean": 1, "cityblock": 1, "manhattan": 1, "canberra": 1}


def pairwise_distances(X: ArrayLike, metric: str = "euclidean") -> Floats:
    """The distance of each two rows, on the columns where neither is NaN.

    Parameters
    ----------
    X : array-like, shape (n, d)
        Observations, with NaN for gaps.
    metric : str
        A metric that `linkage` names.

    Returns
    -------
    ndarray
        Condensed distances; NaN where two rows have too little in common.

    Examples
    --------
    >>> pairwise_distances([[0, 0, 0], [1, 2, float("nan")]], "cityblock").tolist()
    [4.5]
    """

    def distance(u: Floats, v: Floats) -> float:
        both = ~np.isnan(u + v)
        if not both.any():
            return np.nan
        scale = (len(u) / both.sum()) ** (1 / _SUMS[metric]) if metric in _SUMS else 1
        return METRICS[metric](u[both], v[None, both])[0] * scale

    with np.errstate(invalid="ignore", divide="ignore"):
        return np.array([distance(u, v) for u, v in combinations(np.asarray(X, float), 2)])


def gower_distances(
    X: ArrayLike, categories: Collection[int] = (), asymmetric: Collection[int] = ()
) -> Floats:
    """Gower's (1971) distance: the mean difference over the columns that two rows can compare.

    Parameters
    ----------
    X : array-like, shape (n, d)
        Numbers, with NaN for gaps. A column's difference is its gap over its range.
    categories : collection of int
        The columns in which any two different numbers differ by 1.
    asymmetric : collection of int
        The columns of 0 and 1 that do not count where both rows have 0.

    Returns
    -------
    ndarray
        Condensed distances; NaN where two rows have no column to compare.

    Examples
    --------
    >>> gower_distances([[0, 1], [1, 3], [4, 3]], categories=[1]).tolist()
    [0.625, 1.0, 0.375]
    """
    table = np.asarray(X, float)
    first, second = np.triu_indices(len(table), 1)
    total, count = np.zeros((2, len(first)))
    for j, column in enumerate(table.T):
        u, v = column[first], column[second]
        counts = ~np.isnan(u + v) & ~((j in asymmetric) & (u == 0) & (v == 0))
        spread = np.fmax.reduce(column) - np.fmin.reduce(column)
        apart = u != v if j in categories else np.abs(u - v) / (spread or 1)
        total, count = total + np.where(counts, apart, 0), count + counts
    with np.errstate(invalid="ignore"):
        return total / count


def filled_distances(n: int, pairs: ArrayLike, distances: ArrayLike, absent: float) -> Floats:
    """The distances of n items, of which only some pairs were stored.

    Parameters
    ----------
    n : int
        The number of items.
    pairs : array-like, shape (m, 2)
        The two items of each stored pair, in either order.
    distances : array-like, shape (m,)
        Their distances.
    absent : float
        The distance of every other pair.

    Returns
    -------
    ndarray
        Condensed distances.

    Examples
    --------
    >>> filled_distances(3, [[2, 0]], [0.5], absent=1).tolist()
    [1.0, 0.5, 1.0]
    """
    square = np.full((n, n), float(absent))
    first, second = np.reshape(pairs, (-1, 2)).astype(int).T
    square[first, second] = square[second, first] = distances
    return square[np.triu_indices(n, 1)]
