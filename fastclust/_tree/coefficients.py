"""Kaufman and Rousseeuw's (1990) measures of how much structure a tree has."""

import math

from numpy.typing import ArrayLike

from .tree import as_tree


def agglomerative_coefficient(Z: ArrayLike) -> float:
    """The mean over leaves of 1 - (height of its first merge) / (height of the last merge).

    Parameters
    ----------
    Z : array-like of shape (n - 1, 4)
        A linkage matrix.

    Returns
    -------
    float
        Near 1 if leaves merge far below the last merge. NaN if the last merge is at height 0.

    Examples
    --------
    >>> Z = [[1, 2, 1, 2], [0, 3, 4, 3]]
    >>> round(agglomerative_coefficient(Z), 6)
    0.5
    """
    tree = as_tree(Z)
    if tree.height[-1] == 0:
        return math.nan
    leaves = (tree.left < tree.n).astype(float) + (tree.right < tree.n)
    return float(1 - leaves @ (tree.height / tree.height[-1]) / tree.n)


def divisive_coefficient(Z: ArrayLike) -> float:
    """The mean over leaves of 1 - (diameter of its last cluster) / (diameter of all the data).

    This is `agglomerative_coefficient` under the name that it has for a divisive tree.

    Parameters
    ----------
    Z : array-like of shape (n - 1, 4)
        A tree from `diana`, whose heights are the diameters of the clusters that it splits.

    Returns
    -------
    float
        Near 1 if leaves split off from tight clusters. NaN if all the data has diameter 0.

    Examples
    --------
    >>> import fastclust
    >>> round(divisive_coefficient(fastclust.diana([[0], [3], [4]])), 6)
    0.5
    """
    return agglomerative_coefficient(Z)
