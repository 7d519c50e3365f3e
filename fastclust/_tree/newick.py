"""Export in the Newick format."""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from .support import as_support
from .tree import as_tree, lay_out

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")


def to_newick(
    Z: ArrayLike, labels: Iterable[object] | None = None, *, support: ArrayLike | None = None
) -> str:
    """Write a tree in the Newick format, with the leaves in the order of `leaves_list`.

    A branch is as long as its parent's height minus its own, in full precision. So the path from
    a leaf up to a merge adds up to that merge's height, and a reversal is a negative length.

    Parameters
    ----------
    Z : array-like
        A linkage matrix.
    labels : sequence, optional
        A name for each observation, written in quotes, with a space for any line break or other
        control character. By default, their numbers from 0.
    support : array-like, shape (n - 1,), optional
        A value from 0 to 1 for each row of Z, such as `bootstrap`'s `au`. It is written to three
        decimals as the label of that node, where tree viewers look for it.

    Returns
    -------
    str
        One line, which ends with a semicolon.

    Examples
    --------
    >>> to_newick([[1, 2, 1, 2], [0, 3, 4, 3]], ["a", "b", "it's"])
    "('a':4.0,('b':1.0,'it''s':1.0):3.0);"
    """
    tree = as_tree(Z)
    n, layout = tree.n, lay_out(tree)
    if np.isinf(tree.height).any():
        raise ValueError(f"Newick cannot hold the infinite height in row {tree.height.argmax()}.")
    names = range(n) if labels is None else [_quote(str(label)) for label in labels]
    if len(names) != n:
        raise ValueError(f"The tree has {n} leaves, but there are {len(names)} labels.")
    height = np.concatenate((np.zeros(n), tree.height))
    length = np.zeros(2 * n - 1)
    for child in (tree.left, tree.right):
        length[child] = tree.height - height[child]
    # A merge opens before its first leaf, and closes after its last leaf and its descendants.
    opening = np.bincount(layout.first[n:], minlength=n)[layout.first[:n]].tolist()
    commas = (layout.first[:n] > 0).tolist()
    starts = [f"{',' * comma}{'(' * k}{name}" for comma, k, name in zip(commas, opening, names)]
    starts += ")" * (n - 1) if support is None else [f"){s:.3f}" for s in as_support(support, n)]
    nodes = (layout.first + tree.size).argsort(kind="stable")[:-1]
    parts = [f"{starts[v]}:{branch!r}" for v, branch in zip(nodes.tolist(), length[nodes].tolist())]
    return "".join(parts) + ");"


def _quote(label: str) -> str:
    # Newick allows no line break in a label, and readers drop or choke on other control characters.
    return "'" + _CONTROL.sub(" ", label).replace("'", "''") + "'"
