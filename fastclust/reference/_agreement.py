"""Measures of agreement, each computed over all pairs of items as it is defined."""

import itertools
import math
from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._distances import Floats, Metric, centred, directions, distance_matrix, power_of_two


def members(Z: ArrayLike) -> list[list[int]]:
    """Each node's leaves, from left to right."""
    children = np.asarray(Z)[:, :2].astype(int)
    nodes = [[leaf] for leaf in range(len(children) + 1)]
    for a, b in children:
        nodes.append(nodes[a] + nodes[b])
    return nodes


def _at_joins(Z: Floats, values: Floats) -> Floats:
    """For each pair of leaves, the value of the row that first puts them in one cluster."""
    n, nodes = len(Z) + 1, members(Z)
    square = np.zeros((n, n))
    for (a, b), value in zip(Z[:, :2].astype(int), values):
        square[np.ix_(nodes[a], nodes[b])] = square[np.ix_(nodes[b], nodes[a])] = value
    return square[np.triu_indices(n, 1)]


def cophenetic(Z: ArrayLike) -> Floats:
    """The height at which each pair of leaves joins."""
    tree = np.asarray(Z, float)
    return _at_joins(tree, tree[:, 2])


def levels(Z: ArrayLike) -> Floats:
    """The level at which each pair joins. Consecutive rows of equal height share a level."""
    tree = np.asarray(Z, float)
    return _at_joins(tree, np.append(0, np.cumsum(np.diff(tree[:, 2]) != 0)))


def _ranks(x: Floats) -> Floats:
    """Equal values share the mean of their ranks."""
    ordered = np.sort(x)
    return (ordered.searchsorted(x, "left") + ordered.searchsorted(x, "right") + 1) / 2


def pearson(x: Floats, y: Floats) -> float:
    if len(x) != len(y):
        raise ValueError("The two arguments describe different numbers of items.")
    if not (np.ptp(x) and np.ptp(y)):
        return math.nan
    u, v = (directions(centred(z / power_of_two(np.abs(z).max()))) for z in (x, y))
    return float(np.clip(u @ v, -1, 1))


def together(labels: Iterable[Hashable]) -> NDArray[np.bool_]:
    """Whether each pair of items shares a cluster."""
    return np.array([x == y for x, y in itertools.combinations(labels, 2)], bool)


def cophenetic_correlation(Z: ArrayLike, y: ArrayLike, metric: Metric = "euclidean") -> float:
    """Pearson's correlation between the distances and the heights at which the pairs join.

    Parameters
    ----------
    Z : array-like, shape (n - 1, 4)
        A linkage matrix.
    y, metric
        As for `linkage`.

    Returns
    -------
    float
        The correlation, or NaN if the heights or the distances are all equal.

    Examples
    --------
    >>> round(cophenetic_correlation([[0, 1, 1, 2], [2, 3, 4, 3]], [[0], [1], [5]]), 4)
    0.9707
    """
    D = distance_matrix(y, metric)
    return pearson(cophenetic(Z), D[np.triu_indices(len(D), 1)])


def bakers_gamma(Z1: ArrayLike, Z2: ArrayLike) -> float:
    """Spearman's correlation between the levels at which the pairs join in two trees.

    Parameters
    ----------
    Z1, Z2 : array-like, shape (n - 1, 4)
        Linkage matrices of the same leaves. Levels follow the order of the rows, and consecutive
        rows of equal height share one.

    Returns
    -------
    float
        The correlation, or NaN if either tree has one level.

    Examples
    --------
    >>> round(bakers_gamma([[0, 1, 1, 2], [2, 3, 2, 3]], [[1, 2, 1, 2], [0, 3, 2, 3]]), 4)
    -0.5
    """
    return pearson(_ranks(levels(Z1)), _ranks(levels(Z2)))


def fowlkes_mallows(a: Iterable[Hashable], b: Iterable[Hashable]) -> float:
    """The pairs that both partitions keep together, over the geometric mean of each one's pairs.

    Parameters
    ----------
    a, b : iterable
        Each item's cluster in the two partitions.

    Returns
    -------
    float
        The index, from 0 to 1, or NaN if either partition has only singletons.

    Examples
    --------
    >>> fowlkes_mallows("xxyyz", [1, 1, 2, 3, 3])
    0.5
    """
    x, y = together(a), together(b)
    if len(x) != len(y):
        raise ValueError("The partitions differ in size.")
    scale = math.sqrt(int(x.sum()) * int(y.sum()))
    return int((x & y).sum()) / scale if scale else math.nan
