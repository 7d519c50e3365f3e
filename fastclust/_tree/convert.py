"""A tree as plain arrays: its leaves in order, and MATLAB's and R's forms."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._runtime.arrays import Floats, Ints, as_floats
from .tree import as_tree, lay_out


def leaves_list(Z: Any) -> Ints:
    """The leaves from left to right."""
    return lay_out(as_tree(Z)).order.astype(np.int32)


def to_mlab_linkage(Z: Any) -> Floats:
    """MATLAB's form: ids from 1, and no column of sizes."""
    matrix = as_floats(Z, "Z")
    if matrix.shape in ((), (0,)):
        return matrix.copy()
    tree = as_tree(matrix)
    return np.column_stack((tree.left + 1, tree.right + 1, tree.height))


def from_mlab_linkage(Z: Any) -> Floats:
    """A linkage matrix from MATLAB's form."""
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
    """The parts of R's `hclust` object. In `merge`, -i is row i and +j is merge j, both from 1."""

    merge: Ints
    height: Floats
    order: Ints

    def __iter__(self) -> Any:
        return iter((self.merge, self.height, self.order))


def to_hclust(Z: Any) -> Hclust:
    """R's `merge`, `height` and `order`."""
    tree = as_tree(Z)
    ids = np.column_stack((tree.left, tree.right))
    merge = np.where(ids < tree.n, -1 - ids, ids - tree.n + 1)
    return Hclust(merge, tree.height, lay_out(tree).order + 1)
