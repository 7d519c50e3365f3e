"""A tree as plain arrays: its leaves in order, and MATLAB's and R's forms."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._runtime.arrays import FloatArray, IntArray, as_floats
from .tree import as_tree, lay_out


def leaves_list(Z: ArrayLike) -> NDArray[np.int32]:
    """The leaves from left to right.

    Parameters
    ----------
    Z : array-like of shape (n - 1, 4)
        A linkage matrix.

    Returns
    -------
    ndarray of int32, shape (n,)
        The observations, with those under a row's first node before those under its second.

    Examples
    --------
    >>> leaves_list([[1, 2, 1, 2], [3, 0, 4, 3]]).tolist()
    [1, 2, 0]
    """
    return lay_out(as_tree(Z)).order.astype(np.int32)


def to_mlab_linkage(Z: ArrayLike) -> FloatArray:
    """Convert a linkage matrix to MATLAB's form.

    Parameters
    ----------
    Z : array-like of shape (n - 1, 4)
        A linkage matrix.

    Returns
    -------
    ndarray of shape (n - 1, 3)
        Rows of (node, node, height), with nodes numbered from 1.

    Examples
    --------
    >>> to_mlab_linkage([[1, 2, 1, 2], [0, 3, 4, 3]]).tolist()
    [[2.0, 3.0, 1.0], [1.0, 4.0, 4.0]]
    """
    matrix = as_floats(Z, "Z")
    if matrix.shape in ((), (0,)):
        return matrix.copy()
    tree = as_tree(matrix)
    return np.column_stack((tree.left + 1, tree.right + 1, tree.height))


def from_mlab_linkage(Z: ArrayLike) -> FloatArray:
    """Convert MATLAB's form to a linkage matrix.

    Parameters
    ----------
    Z : array-like of shape (n - 1, 3)
        Rows of (node, node, height), with nodes numbered from 1.

    Returns
    -------
    ndarray of shape (n - 1, 4)
        The same tree, with nodes numbered from 0 and a column of sizes.

    Examples
    --------
    >>> from_mlab_linkage([[2, 3, 1], [1, 4, 4]]).tolist()
    [[1.0, 2.0, 1.0, 2.0], [0.0, 3.0, 4.0, 3.0]]
    """
    matlab = as_floats(Z, "Z")
    if matlab.ndim == 0 or len(matlab) == 0:
        return matlab.copy()
    if matlab.ndim != 2 or matlab.shape[1] != 3:
        raise ValueError("The linkage array must be rectangular, with 3 columns.")
    matrix = np.zeros((len(matlab), 4))
    matrix[:, 0], matrix[:, 1], matrix[:, 2] = matlab[:, 0] - 1, matlab[:, 1] - 1, matlab[:, 2]
    try:
        matrix[:, 3] = as_tree(matrix).size[len(matrix) + 1 :]
    except ValueError as error:
        raise ValueError(f"The format of the indices is not 1..N. {error}") from None
    return matrix


@dataclass(frozen=True, eq=False)
class Hclust:
    """The parts of R's `hclust` object. It unpacks as `merge, height, order`.

    Attributes
    ----------
    merge : ndarray of int64, shape (n - 1, 2)
        What each merge joins: -i is observation i and +j is merge j, both counted from 1.
    height : ndarray of shape (n - 1,)
        The height of each merge.
    order : ndarray of int64, shape (n,)
        The observations from left to right, counted from 1.
    """

    merge: IntArray
    height: FloatArray
    order: IntArray

    def __iter__(self) -> Iterator[IntArray | FloatArray]:
        return iter((self.merge, self.height, self.order))


def to_hclust(Z: ArrayLike) -> Hclust:
    """Convert a linkage matrix to the parts of R's `hclust` object.

    Parameters
    ----------
    Z : array-like of shape (n - 1, 4)
        A linkage matrix.

    Returns
    -------
    Hclust
        R's `merge`, `height` and `order`.

    Examples
    --------
    >>> merge, height, order = to_hclust([[1, 2, 1, 2], [0, 3, 4, 3]])
    >>> merge.tolist(), height.tolist(), order.tolist()
    ([[-2, -3], [-1, 1]], [1.0, 4.0], [1, 2, 3])
    """
    tree = as_tree(Z)
    ids = np.column_stack((tree.left, tree.right))
    merge = np.where(ids < tree.n, -1 - ids, ids - tree.n + 1)
    return Hclust(merge, tree.height, lay_out(tree).order + 1)
