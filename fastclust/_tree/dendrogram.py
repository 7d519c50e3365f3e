"""The layout of SciPy's dendrogram: which links are shown, where, and their colours and labels."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._runtime.arrays import Floats, Ints
from .tree import Layout, Tree, as_tree, flip, lay_out

SPACING = 10.0  # leaf k lies at (k + 1/2) * SPACING


class Coloring(NamedTuple):
    palette: tuple[str, ...]  # for the clusters below the threshold, in turn
    threshold: float
    above: str
    by_node: Callable[[int], str] | None  # overrides the rest


class Links(NamedTuple):
    """The links in post-order, and the leaves from left to right."""

    icoord: Floats  # each link's four corners, along the leaves
    dcoord: Floats  # and in height
    colors: list[str]
    leaves: Ints
    leaf_colors: list[str | None]


class View(NamedTuple):
    """The part of a tree that is shown, as a tree of its own."""

    tree: Tree
    ids: Ints  # by node: its id in the whole tree


def _shown_rows(tree: Tree, mode: str | None, p: int) -> Ints:
    n = tree.n
    if mode == "lastp" and p != 0 and p < n:
        return np.arange(n - max(p, 1), n - 1)
    if mode not in ("level", "mtica") or p <= 0:
        return np.arange(n - 1)
    queue = [(n - 2, 0)]
    for row, level in queue:
        for child in (tree.left.item(row), tree.right.item(row)):
            if child == n or (child > n and level < p):  # SciPy never contracts the first merge
                queue.append((child - n, level + 1))
    return np.sort([row for row, _ in queue])


def _truncate(tree: Tree, rows: Ints) -> View:
    n = tree.n
    if len(rows) == n - 1:
        return View(tree, np.arange(2 * n - 1))
    children = np.column_stack((tree.left[rows], tree.right[rows]))
    shown = np.zeros(2 * n - 1, np.bool_)
    shown[n + rows] = True
    ids = np.concatenate((children[~shown[children]], n + rows))
    renamed = np.empty(2 * n - 1, np.int64)
    renamed[ids] = np.arange(len(ids))
    matrix = np.column_stack((renamed[children], tree.height[rows], np.zeros(len(rows))))
    return View(as_tree(matrix), ids)


def _sort_children(view: View, whole: Tree, count_sort: Any, distance_sort: Any) -> Tree:
    tree, ids = view
    for order, by_count in ((count_sort, True), (distance_sort, False)):
        if order is True or order in ("ascending", "descending"):
            height = np.where(ids < whole.n, 0.0, whole.height[np.maximum(ids - whole.n, 0)])
            key = whole.size[ids] if by_count else height
            return flip(tree, (key[tree.left] > key[tree.right]) != (order == "descending"))
    return tree


def _corners(tree: Tree, layout: Layout) -> tuple[Floats, Floats]:
    """For each row, the four corners of its link: along the leaves, and in height."""
    middles = ((layout.first[: tree.n] + 0.5) * SPACING).tolist()
    for left, right in zip(tree.left.tolist(), tree.right.tolist()):
        middles.append((middles[left] + middles[right]) / 2)
    nodes = np.column_stack((tree.left, tree.left, tree.right, tree.right))
    heights = np.concatenate((np.zeros(tree.n), tree.height))[nodes]
    heights[:, 1:3] = tree.height[:, None]
    return np.array(middles)[nodes], heights


def _threshold_colors(tree: Tree, layout: Layout, coloring: Coloring, rows: Ints) -> list[str]:
    """From left to right, each run of links below the threshold takes the palette's next colour."""
    colors, threshold = [*coloring.palette, coloring.above], coloring.threshold
    across = layout.gap[:-1]
    below = ~(tree.height[across] >= threshold) & (not threshold <= 0)
    starts = below.copy()
    starts[1:] &= ~below[:-1]
    choice = np.empty(len(across), np.int64)
    choice[across] = np.where(below, (starts.cumsum() - 1) % (len(colors) - 1), -1)
    return [colors[k] for k in choice[rows].tolist()]


def _leaf_links(icoord: Floats, dcoord: Floats) -> list[int]:
    """The last link with a corner on each leaf: its parent, unless merges lie at height 0."""
    links, corners = np.nonzero(dcoord == 0)
    position, offset = np.divmod(icoord[links, corners], SPACING)
    on_leaf = offset == SPACING / 2
    last = np.zeros(len(icoord) + 1, np.int64)
    np.maximum.at(last, position[on_leaf].astype(np.int64), links[on_leaf])
    return last.tolist()


def _links(view: View, coloring: Coloring) -> Links:
    tree, ids = view
    n, layout = tree.n, lay_out(tree)
    rows = (layout.first[n:] + tree.size[n:]).argsort(kind="stable")
    icoord, dcoord = _corners(tree, layout)
    if coloring.by_node is None:
        colors = _threshold_colors(tree, layout, coloring, rows)
    else:
        colors = [coloring.by_node(node) for node in ids[n + rows].tolist()]
        if not all(isinstance(color, str) for color in colors):
            raise TypeError("link_color_func must return a matplotlib color string!")
    icoord, dcoord = icoord[rows], dcoord[rows]
    leaf_colors: list[str | None] = [colors[link] for link in _leaf_links(icoord, dcoord)]
    return Links(icoord, dcoord, colors, ids[layout.order], leaf_colors)


def leaf_texts(tree: Tree, leaves: list[int], labels: Any, show_counts: bool) -> list[Any]:
    """An observation's label or else its id, and for a contracted cluster its size."""
    n = tree.n
    if labels is None:
        name: Callable[[int], Any] = str
    else:
        name = getattr(labels, "iloc", labels).__getitem__  # a Series is read by position
    return [name(v) if v < n else f"({tree.size[v]})" if show_counts else "" for v in leaves]


def contracted_merges(tree: Tree, leaves: Ints) -> Floats:
    """The place and height of each merge that is hidden strictly inside a leaf of the drawing."""
    n, first = tree.n, lay_out(tree).first
    by_start = first[leaves].argsort()
    position = by_start[first[leaves[by_start]].searchsorted(first[n:], side="right") - 1]
    hidden = tree.size[n:] < tree.size[leaves[position]]
    return np.column_stack(((position[hidden] + 0.5) * SPACING, tree.height[hidden]))


def lay_out_links(
    tree: Tree,
    *,
    truncate_mode: str | None,
    p: int,
    count_sort: bool | str,
    distance_sort: bool | str,
    coloring: Coloring,
) -> Links:
    """Place and colour the links that are shown. The options are those of `dendrogram`."""
    rows = _shown_rows(tree, truncate_mode, p)
    if not len(rows):  # the root is the only leaf
        return Links(np.empty((0, 4)), np.empty((0, 4)), [], np.array([2 * tree.n - 2]), [None])
    view = _truncate(tree, rows)
    view = view._replace(tree=_sort_children(view, tree, count_sort, distance_sort))
    return _links(view, coloring)
