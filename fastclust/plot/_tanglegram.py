"""Two trees face to face."""

from collections.abc import Collection
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from .._compare import tangle
from .._compare.correlation import bakers_gamma, tree_correlation
from .._compare.pairing import as_pair
from .._runtime.arrays import Ints
from .._tree.tree import Layout, Tree, as_tree, lay_out, node_codes, to_matrix
from ._branches import draw_branches
from ._canvas import FAINT, axes_or_new, colours, evenly, split
from ._names import as_names, inches_across, inches_along, name_ticks, plain, set_fonts

_MOST_LINKS = 400


def _matching_subtrees(first: Tree, second: Tree, layout: Layout) -> Ints:
    """By leaf: the number of the largest subtree that both trees build alike, or -1."""
    n = first.n
    above = np.full(2 * n, -1)  # the spare last entry is the parent of "no twin"
    above[second.left] = above[second.right] = np.arange(n, 2 * n - 1)
    # A node's twin is the node of the second tree whose children are its own children's twins.
    parent, twin = above.tolist(), list(range(n))
    for a, b in zip(first.left.tolist(), first.right.tolist()):
        twin.append(parent[twin[a]] if parent[twin[a]] == parent[twin[b]] else -1)
    # Leaves that lie side by side share a subtree if the merge that joins them has a twin.
    to_next = np.append(np.array(twin[n:])[layout.gap[:-1]] >= 0, False)
    to_last = np.roll(to_next, 1)
    codes = np.where(to_next | to_last, np.cumsum(to_next & ~to_last) - 1, -1)
    return codes[layout.first[:n]]


def _names_by_tree(labels: Any) -> tuple[Any, Any] | None:
    """`labels` if it is a list of names for each tree, and not the names of two leaves."""
    is_pair = isinstance(labels, tuple) and len(labels) == 2 and np.ndim(labels[0]) == 1
    return labels if is_pair else None


def _scores(Z1: ArrayLike, Z2: ArrayLike) -> str:
    scores = {
        "Entanglement": tangle.entanglement(Z1, Z2),
        "Tree correlation": tree_correlation(Z1, Z2),
        "Baker's gamma": bakers_gamma(Z1, Z2),
    }
    return "  ·  ".join(
        f"{name} {'undefined' if np.isnan(score) else f'{score:.3f}'}"
        for name, score in scores.items()
    )


def tanglegram(
    Z1: ArrayLike,
    Z2: ArrayLike,
    *,
    labels: Collection[object] | tuple[Collection[object], Collection[object]] | None = None,
    titles: tuple[str, str] = ("", ""),
    untangle: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw two trees with a line between each leaf's two places, and their scores above.

    Subtrees that both trees build alike share a colour. At most 400 lines are drawn.

    Parameters
    ----------
    Z1, Z2 : array-like
        Linkage matrices of the same rows.
    labels : sequence, or tuple of two sequences, optional
        The leaves' names. Given one list for each tree, leaves are matched by name.
    titles : (str, str)
        What to write above each tree.
    untangle : bool
        Whether to flip branches so that fewer lines cross.
    ax : Axes, optional
        The subplot to divide. It becomes the middle panel, and is returned.

    Returns
    -------
    matplotlib.axes.Axes
        The middle panel, which holds the lines.

    Examples
    --------
    >>> import fastclust as fc
    >>> from matplotlib import pyplot
    >>> X = [[0, 1], [1, 0], [1, 1], [8, 9], [9, 8], [9, 9]]
    >>> ax = tanglegram(fc.single(X), fc.ward(X), titles=("Single", "Ward"))
    >>> ax.get_title()[:18]
    'Entanglement 0.000'
    >>> pyplot.close(ax.figure)
    """
    by_tree = _names_by_tree(labels)
    Z1, Z2 = map(to_matrix, as_pair(Z1, Z2, by_tree))
    if untangle:
        Z1, Z2 = tangle.untangle(Z1, Z2)
    trees = as_tree(Z1), as_tree(Z2)
    n, layouts = trees[0].n, [lay_out(tree) for tree in trees]
    names = as_names(by_tree[0] if by_tree else labels, n)
    codes = _matching_subtrees(*trees, layouts[0])

    ax = axes_or_new(ax, 8 + 2 * inches_across(names), max(inches_along(names) + 1, 3))
    grid = split(ax, (3, 2, 3), (1,))
    ax.set_subplotspec(grid[1])
    sides = [ax.figure.add_subplot(grid[column]) for column in (0, 2)]
    for side, root, tree, layout, title in zip(sides, ("left", "right"), trees, layouts, titles):
        draw_branches(side, tree, layout, node_codes(tree, layout, codes), root)
        side.yaxis.set_ticks_position("right" if root == "left" else "left")
        name_ticks(side.yaxis, names, layout.order)
        side.set_title(plain(title), fontsize=11, y=1)
        side.set_xlabel("Height")
        side.locator_params(axis="x", nbins=4)

    leaves = layouts[0].order[evenly(n, _MOST_LINKS)]
    leaves = leaves[codes[leaves].argsort(kind="stable")]  # coloured lines lie on top
    links = [((0, a), (1, b)) for a, b in zip(*(layout.first[leaves] for layout in layouts))]
    width = 1.3 if n <= 150 else 0.5
    ax.add_collection(LineCollection(links, colors=colours(codes[leaves], FAINT), linewidths=width))
    ax.set(xlim=(0, 1), ylim=(n - 0.5, -0.5), xticks=[], yticks=[], frame_on=False)
    if n > _MOST_LINKS:
        ax.set_xlabel(f"{_MOST_LINKS} of {n:,} leaves", fontsize=9)
    ax.set_title(_scores(Z1, Z2), fontsize=10, y=1, pad=26)
    set_fonts(sides, names)
    return ax
