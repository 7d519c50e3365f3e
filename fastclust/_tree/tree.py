"""A linkage matrix, checked once and held in the form that kernels index with.

Leaves are nodes 0..n-1, and row i makes node n + i. Children always come before their parent, so
one loop up or down the rows replaces any recursion.
"""

from typing import Any, NamedTuple

import numpy as np

from .._runtime.arrays import Floats, Ints, as_floats
from .._runtime.jit import kernel

_FAULTS = (
    "",
    "contains negative indices.",
    "contains negative distances.",
    "contains negative counts.",
    "contains excessive observations in a cluster",
    "uses non-singleton cluster before it is formed.",
    "uses the same cluster more than once.",
    "contains an index that is not a whole number.",
    "contains a distance that is NaN.",
)


class Tree(NamedTuple):
    left: Ints  # by row
    right: Ints  # by row
    height: Floats  # by row
    size: Ints  # by node; counted from the ids, since people fill Z's last column with dummies

    @property
    def n(self) -> int:
        return len(self.left) + 1


class Layout(NamedTuple):
    """Leaves from left to right. Every node covers one run of them."""

    order: Ints  # by position: the leaf
    first: Ints  # by node: its first position, which for a leaf is its own
    gap: Ints  # by position: the row that joins it to the next position


@kernel
def _read(Z: Floats, left: Ints, right: Ints, height: Floats, size: Ints, used: Any) -> int:
    """Return 0, or row * 16 + an index into _FAULTS."""
    n = len(Z) + 1
    for leaf in range(n):
        size[leaf] = 1
    for row in range(n - 1):
        a, b, count = Z[row, 0], Z[row, 1], Z[row, 3]
        fault = 0
        if a < 0 or b < 0:
            fault = 1
        elif not Z[row, 2] >= 0:
            fault = 2 if Z[row, 2] < 0 else 8
        elif count < 0 or count > n:
            fault = 3 if count < 0 else 4
        elif a >= n + row or b >= n + row:
            fault = 5
        elif a != np.floor(a) or b != np.floor(b):
            fault = 7
        elif a == b or used[int(a)] or used[int(b)]:
            fault = 6
        if fault:
            return row * 16 + fault
        left[row], right[row], height[row] = int(a), int(b), Z[row, 2]
        used[int(a)] = used[int(b)] = True
        size[n + row] = size[int(a)] + size[int(b)]
    return 0


def called(kind: str, name: str | None) -> str:
    """The subject of an error message, such as "Linkage matrix 'Z'"."""
    return f"{kind} {name!r}" if name else kind


def require_four_columns(matrix: Floats, kind: str, name: str | None) -> None:
    """Check the shape that linkage and inconsistency matrices share."""
    if matrix.ndim != 2:
        raise ValueError(f"{called(kind, name)} must have shape=2 (i.e. be two-dimensional).")
    if matrix.shape[1] != 4:
        raise ValueError(f"{called(kind, name)} must have 4 columns.")


def as_tree(Z: Any, name: str | None = "Z") -> Tree:
    """Check a linkage matrix. Raises ValueError, naming the fault and its row."""
    matrix = as_floats(Z, name or "Z")
    require_four_columns(matrix, "Linkage matrix", name)
    rows = len(matrix)
    if rows == 0:
        raise ValueError("Linkage must be computed on at least two observations.")
    if rows == 1 and matrix[0, 3] > 2:  # SciPy takes any size for a lone merge
        matrix = as_floats([[*matrix[0, :3], 2]], "Z")
    ints = np.empty(4 * rows + 1, np.int64)
    tree = Tree(ints[:rows], ints[rows : 2 * rows], np.empty(rows), ints[2 * rows :])
    if fault := _read(matrix, *tree, np.zeros(2 * rows + 1, np.bool_)):
        raise ValueError(f"{called('Linkage', name)} {_FAULTS[fault % 16]} (Row {fault // 16}.)")
    return tree


def require_leaves(tree: Tree, count: int, noun: str = "rows") -> None:
    """Check that the tree has a leaf for each of the data's rows."""
    if count != tree.n:
        raise ValueError(f"The tree has {tree.n} leaves, but the data has {count} {noun}.")


def node_codes(tree: Tree, layout: Layout, codes: Ints) -> Ints:
    """By node: the code that all its leaves share, or -1."""
    ordered = codes[layout.order]
    run = np.concatenate(([0], np.cumsum(ordered[1:] != ordered[:-1])))
    pure = run[layout.first] == run[layout.first + tree.size - 1]
    return np.where(pure, ordered[layout.first], -1)


def to_matrix(tree: Tree) -> Floats:
    return np.column_stack((tree.left, tree.right, tree.height, tree.size[tree.n :]))


def flip(tree: Tree, rows: Any) -> Tree:
    """The tree with the children swapped in the rows of a boolean mask."""
    left, right = np.where(rows, tree.right, tree.left), np.where(rows, tree.left, tree.right)
    return tree._replace(left=left, right=right)


@kernel
def _lay_out(tree: Tree, layout: Layout) -> None:
    n, first = len(layout.order), layout.first
    first[2 * n - 2] = 0
    for row in range(n - 2, -1, -1):
        middle = first[n + row] + tree.size[tree.left[row]]
        first[tree.left[row]], first[tree.right[row]] = first[n + row], middle
        layout.gap[middle - 1] = row
    for leaf in range(n):
        layout.order[first[leaf]] = leaf
    layout.gap[n - 1] = n  # above every row


def lay_out(tree: Tree) -> Layout:
    n = tree.n
    layout = Layout(np.empty(n, np.int64), np.empty(2 * n - 1, np.int64), np.empty(n, np.int64))
    _lay_out(tree, layout)
    return layout


def pair_counts(tree: Tree) -> Floats:
    """How many pairs of leaves each row joins."""
    return tree.size[tree.left].astype(np.float64) * tree.size[tree.right]


@kernel
def _raise_to_descendants(left: Ints, right: Ints, values: Floats) -> None:
    n = len(left) + 1
    for row in range(n - 1):
        for child in (left[row], right[row]):
            # A leaf reads the row's own value, which saves an unpredictable branch.
            values[row] = max(values[row], values[child - n if child >= n else row])


def subtree_max(tree: Tree, values: Floats) -> Floats:
    """For each row, the greatest of the values of that row and of all rows below it."""
    greatest = np.array(values, np.float64)
    _raise_to_descendants(tree.left, tree.right, greatest)
    return greatest
