"""Drawing a tree's branches: leaf i of the order lies at position i."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from .._runtime.arrays import Floats, Ints
from .._tree.cuts import cutree
from .._tree.tree import Layout, Tree, as_tree, lay_out, require_leaves
from ._canvas import PALETTE, colours

_DETAIL = 500  # a subtree that is narrower than one such part of the tree becomes a wedge
_GRID = 2000  # branches that agree on a grid this fine are drawn once

ORIENTATIONS = ("top", "left", "right")


class Drawing(NamedTuple):
    """The rows of Z that were drawn, their merges, and the elbows, in the axes' coordinates."""

    rows: Ints
    merges: Floats
    lines: Floats


def laid_out(Z: Any, count: int, noun: str = "rows") -> tuple[Tree, Layout]:
    """The tree of a table's `count` rows or columns."""
    tree = as_tree(Z)
    require_leaves(tree, count, noun)
    return tree, lay_out(tree)


def cut_codes(Z: Any, layout: Layout, k: int | None, height: float | None = None) -> Ints:
    """By leaf: a code for its cluster, which is `cutree`'s number less 1 if colours suffice."""
    if k is None and height is None:
        return np.full(len(layout.order), -1)
    codes = cutree(Z, k, height) - 1
    if codes.max() >= len(PALETTE):  # colours repeat, so hand them out in turn along the leaves
        codes[layout.order] = np.cumsum(np.diff(codes[layout.order], prepend=-1) != 0) - 1
    return codes


def _distinct(lines: Floats, codes: Ints) -> Ints:
    """The positions of the lines that differ on the grid, in place or in colour.

    A chain has as many wide nodes as leaves, but most of them fall on the same pixels.
    """
    cells = np.rint(lines * (_GRID / np.maximum(lines.max(axis=(0, 1)), 1e-300)))
    keys = cells[:, 0, 0] + _GRID * (cells[:, 2, 0] + _GRID * (cells[:, 0, 1] + _GRID * codes))
    return np.unique(keys * _GRID + cells[:, 1, 1], return_index=True)[1]


def draw_branches(
    ax: Axes, tree: Tree, layout: Layout, codes: Ints, root: str, places: Floats | None = None
) -> Drawing:
    """Draw the tree with its root on the given side, coloured by the nodes' `codes`.

    `places` moves the leaves from the positions 0, 1, 2 and so on.
    """
    n = tree.n
    places = np.arange(float(n)) if places is None else places
    if not np.isfinite(tree.height).all():
        raise ValueError("A tree with an infinite height cannot be drawn.")
    rows = np.flatnonzero(tree.size[n:] * _DETAIL > n)
    children = np.concatenate((tree.left[rows], tree.right[rows]))
    parents = np.tile(rows + n, 2)
    first, last = places[layout.first], places[layout.first + tree.size - 1]
    x, y = (first + last) / 2, np.concatenate((np.zeros(n), tree.height))
    for row, a, b in zip(rows.tolist(), tree.left[rows].tolist(), tree.right[rows].tolist()):
        x[n + row] = (x[a] + x[b]) / 2

    # One elbow from each child to its parent, in the child's colour, so a lone leaf has one too.
    corners = (x[children], y[children]), (x[children], y[parents]), (x[parents], y[parents])
    lines, line_codes = np.transpose(corners, (2, 0, 1)), codes[children]
    if len(lines) > 4 * _GRID:
        kept = _distinct(lines, line_codes)
        lines, line_codes = lines[kept], line_codes[kept]
    tips = children[(children >= n) & (tree.size[children] * _DETAIL <= n)]
    ground = np.zeros(len(tips))
    corners = (first[tips], ground), (x[tips], y[tips]), (last[tips], ground)
    wedges = np.transpose(corners, (2, 0, 1))

    turn, width = slice(None, None, 1 if root == "top" else -1), 1.3 if n <= 150 else 0.7
    ax.add_collection(
        LineCollection(list(lines[..., turn]), colors=colours(line_codes), linewidths=width)
    )
    if len(tips):
        ax.add_collection(
            PolyCollection(list(wedges[..., turn]), color=colours(codes[tips]), linewidths=0.4)
        )
    # A little room below 0 shows the merges of equal rows.
    top = tree.height.max() or 1.0
    heights = -0.01 * top, 1.04 * top
    if root == "top":
        ax.set(xlim=(-0.5, places[-1] + 0.5), ylim=heights)
    else:
        ax.set(ylim=(places[-1] + 0.5, -0.5), xlim=heights[::-1] if root == "left" else heights)
    height_axis = ax.yaxis if root == "top" else ax.xaxis
    height_axis.set_major_formatter("{x:g}")  # a shared exponent would sit under the legend
    for side, spine in ax.spines.items():
        spine.set_visible(side == ("left" if root == "top" else "bottom"))
    return Drawing(rows, np.column_stack((x, y))[n + rows, turn], lines[..., turn])
