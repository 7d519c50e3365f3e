"""SciPy's functions for one method each."""

from numpy.typing import ArrayLike

from .._runtime.arrays import FloatArray
from .linkage import linkage


def single(y: ArrayLike) -> FloatArray:
    """`linkage(y, "single")`: clusters are as far apart as their nearest members.

    Parameters
    ----------
    y : array-like
        Observations or condensed distances.

    Returns
    -------
    ndarray, shape (n - 1, 4)
        The linkage matrix.

    Examples
    --------
    >>> single([[0], [2], [6], [14]])[:, 2].round(2).tolist()
    [2.0, 4.0, 8.0]
    """
    return linkage(y, "single")


def complete(y: ArrayLike) -> FloatArray:
    """`linkage(y, "complete")`: clusters are as far apart as their farthest members.

    Parameters
    ----------
    y : array-like
        Observations or condensed distances.

    Returns
    -------
    ndarray, shape (n - 1, 4)
        The linkage matrix.

    Examples
    --------
    >>> complete([[0], [2], [6], [14]])[:, 2].round(2).tolist()
    [2.0, 6.0, 14.0]
    """
    return linkage(y, "complete")


def average(y: ArrayLike) -> FloatArray:
    """`linkage(y, "average")`: the mean distance between members (UPGMA).

    Parameters
    ----------
    y : array-like
        Observations or condensed distances.

    Returns
    -------
    ndarray, shape (n - 1, 4)
        The linkage matrix.

    Examples
    --------
    >>> average([[0], [2], [6], [14]])[:, 2].round(2).tolist()
    [2.0, 5.0, 11.33]
    """
    return linkage(y, "average")


def weighted(y: ArrayLike) -> FloatArray:
    """`linkage(y, "weighted")`: the mean of the two merged clusters' distances (WPGMA).

    Parameters
    ----------
    y : array-like
        Observations or condensed distances.

    Returns
    -------
    ndarray, shape (n - 1, 4)
        The linkage matrix.

    Examples
    --------
    >>> weighted([[0], [2], [6], [14]])[:, 2].round(2).tolist()
    [2.0, 5.0, 10.5]
    """
    return linkage(y, "weighted")


def centroid(y: ArrayLike) -> FloatArray:
    """`linkage(y, "centroid")`: the distance between centroids (UPGMC).

    Parameters
    ----------
    y : array-like
        Observations or condensed distances.

    Returns
    -------
    ndarray, shape (n - 1, 4)
        The linkage matrix.

    Examples
    --------
    >>> centroid([[0], [2], [6], [14]])[:, 2].round(2).tolist()
    [2.0, 5.0, 11.33]
    """
    return linkage(y, "centroid")


def median(y: ArrayLike) -> FloatArray:
    """`linkage(y, "median")`: the distance between midpoints of midpoints (WPGMC).

    Parameters
    ----------
    y : array-like
        Observations or condensed distances.

    Returns
    -------
    ndarray, shape (n - 1, 4)
        The linkage matrix.

    Examples
    --------
    >>> median([[0], [2], [6], [14]])[:, 2].round(2).tolist()
    [2.0, 5.0, 10.5]
    """
    return linkage(y, "median")


def ward(y: ArrayLike) -> FloatArray:
    """`linkage(y, "ward")`: each merge adds the least to the within-cluster sum of squares.

    Parameters
    ----------
    y : array-like
        Observations or condensed distances.

    Returns
    -------
    ndarray, shape (n - 1, 4)
        The linkage matrix.

    Examples
    --------
    >>> ward([[0], [2], [6], [14]])[:, 2].round(2).tolist()
    [2.0, 5.77, 13.88]
    """
    return linkage(y, "ward")
