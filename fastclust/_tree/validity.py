"""SciPy's validators and predicates."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._distance.lookalikes import ClusterWarning
from .._distance.pdist import rows_of_condensed
from .._runtime.arrays import Floats, as_floats
from .._runtime.jit import kernel
from .._runtime.labels import in_order_of, index_of, recode
from .tree import as_tree, called, require_four_columns


def as_inconsistency(R: Any, name: str | None = "R") -> Floats:
    matrix = as_floats(R, name or "R")
    kind = "Inconsistency matrix"
    require_four_columns(matrix, kind, name)
    if len(matrix) == 0:
        raise ValueError(f"{called(kind, name)} must have at least one row.")
    if _has_fault(matrix):
        for column, what in enumerate(("height means", "height standard deviations", "counts")):
            if (matrix[:, column] < 0).any():
                raise ValueError(f"{called(kind, name)}  contains negative link {what}.")
        raise ValueError(f"{called(kind, name)} contains NaN.")
    return matrix


@kernel
def _has_fault(R: Floats) -> bool:
    sound = True
    for i in range(len(R)):
        sound &= (R[i, 0] >= 0) & (R[i, 1] >= 0) & (R[i, 2] >= 0) & (R[i, 3] == R[i, 3])
    return not sound


def _passes(
    check: Callable[..., Any], kind: str, value: Any, warning: bool, throw: bool, name: str | None
) -> bool:
    try:
        if np.asarray(value).dtype != np.float64:
            raise TypeError(f"{called(kind, name)} must contain doubles.")
        check(value, name)
    except (TypeError, ValueError) as error:
        if throw:
            raise
        if warning:
            warnings.warn(str(error), ClusterWarning, stacklevel=3)
        return False
    return True


def is_valid_linkage(
    Z: ArrayLike, warning: bool = False, throw: bool = False, name: str | None = None
) -> bool:
    """Whether Z is a float64 linkage matrix.

    Parameters
    ----------
    Z : array-like
        The matrix to check.
    warning : bool
        If it is not valid, say why in a `ClusterWarning`.
    throw : bool
        If it is not valid, raise TypeError or ValueError, and do not warn.
    name : str, optional
        What to call the matrix in that message.

    Returns
    -------
    bool
        True if each row joins two unused nodes that exist by then, at a height of at least 0. Sizes
        are checked only for their range.

    Examples
    --------
    >>> is_valid_linkage([[1, 2, 1.0, 2], [0, 3, 4.0, 3]])
    True
    >>> is_valid_linkage([[1, 2, 1.0, 2], [1, 3, 4.0, 3]])  # node 1 is used twice
    False
    """
    return _passes(as_tree, "Linkage matrix", Z, warning, throw, name)


def is_valid_im(
    R: ArrayLike, warning: bool = False, throw: bool = False, name: str | None = None
) -> bool:
    """Whether R is a float64 inconsistency matrix.

    Parameters
    ----------
    R : array-like
        The matrix to check.
    warning : bool
        If it is not valid, say why in a `ClusterWarning`.
    throw : bool
        If it is not valid, raise TypeError or ValueError, and do not warn.
    name : str, optional
        What to call the matrix in that message.

    Returns
    -------
    bool
        True if it has four columns, at least one row, no NaN, and no negative value in the first
        three columns.

    Examples
    --------
    >>> is_valid_im([[1.0, 0.0, 1.0, 0.0]]), is_valid_im([[1.0, -1.0, 1.0, 0.0]])
    (True, False)
    """
    return _passes(as_inconsistency, "Inconsistency matrix", R, warning, throw, name)


def is_monotonic(Z: ArrayLike) -> np.bool_:
    """Whether no merge is lower than the one before it.

    Parameters
    ----------
    Z : array-like of shape (n - 1, 4)
        A linkage matrix.

    Returns
    -------
    numpy.bool
        True if the heights never fall from one row to the next.

    Examples
    --------
    >>> Z = [[0, 1, 3, 2], [2, 3, 2, 3]]  # the second merge is lower than the first
    >>> bool(is_monotonic(Z))
    False
    """
    height = as_tree(Z).height
    return (height[1:] >= height[:-1]).all()


def num_obs_linkage(Z: ArrayLike) -> int:
    """The number of observations that Z clusters.

    Parameters
    ----------
    Z : array-like of shape (n - 1, 4)
        A linkage matrix.

    Returns
    -------
    int
        One more than the number of rows.

    Examples
    --------
    >>> num_obs_linkage([[1, 2, 1, 2], [0, 3, 4, 3]])
    3
    """
    return as_tree(Z).n


def correspond(Z: ArrayLike, Y: ArrayLike) -> bool:
    """Whether Z and the condensed distances Y are of the same number of observations.

    Parameters
    ----------
    Z : array-like of shape (n - 1, 4)
        A linkage matrix.
    Y : array-like
        Condensed distances. Only their number is looked at.

    Returns
    -------
    bool
        True if `Y` has n (n - 1) / 2 values.

    Examples
    --------
    >>> Z = [[1, 2, 1, 2], [0, 3, 4, 3]]
    >>> correspond(Z, [4, 5, 1]), correspond(Z, [4])
    (True, False)
    """
    n, shape = as_tree(Z, None).n, np.shape(Y)
    if len(shape) != 1:
        raise ValueError("Condensed distance matrix must have shape=1 (i.e. be one-dimensional).")
    return rows_of_condensed(shape[0]) == n


def is_isomorphic(T1: ArrayLike, T2: ArrayLike) -> bool:
    """Whether two label vectors describe the same partition.

    Parameters
    ----------
    T1, T2 : array-like of shape (n,)
        Each observation's cluster, as numbers, strings or other hashable values. Two pandas Series
        with the same index in another order are matched by it.

    Returns
    -------
    bool
        True if renaming the clusters of one gives the other.

    Examples
    --------
    >>> is_isomorphic([1, 1, 2], ["b", "b", "a"]), is_isomorphic([1, 1, 2], [1, 2, 2])
    (True, False)
    """
    T2 = in_order_of(index_of(T1), T2, "T2")
    first, second = recode(T1, "T1")[0], recode(T2, "T2")[0]
    if len(first) != len(second):
        raise ValueError("T1 and T2 must have the same number of elements.")
    return bool((first == second).all())
