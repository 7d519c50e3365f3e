"""SciPy's `dendrogram`: which links are shown, where they lie, and their colours and labels."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._runtime.arrays import Floats, Ints, as_floats
from .tree import Layout, Tree, as_tree, flip, lay_out

SPACING = 10.0  # leaf k lies at (k + 1/2) * SPACING

_DEFAULT_PALETTE = tuple(f"C{k}" for k in range(1, 10))
_palette = _DEFAULT_PALETTE


class View(NamedTuple):
    """The part of a tree that is shown, as a tree of its own."""

    tree: Tree
    ids: Ints  # by node: its id in the whole tree


def set_link_color_palette(palette: list[str] | tuple[str, ...] | None) -> None:
    """Set the colours that `dendrogram` cycles through below its threshold, for all later calls.

    Parameters
    ----------
    palette : list or tuple of str, or None
        Matplotlib colours. None restores the default, "C1" to "C9".
    """
    global _palette
    if palette is None:
        palette = _DEFAULT_PALETTE
    if not isinstance(palette, list | tuple):
        raise TypeError("palette must be a list or tuple")
    if not all(isinstance(color, str) for color in palette):
        raise TypeError("all palette list elements must be color strings")
    if not palette:
        raise ValueError("palette must hold at least one color")
    _palette = tuple(palette)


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


def _threshold_colors(tree: Tree, layout: Layout, threshold: float, above: Any, rows: Ints) -> Any:
    """From left to right, each run of links below the threshold takes the palette's next colour."""
    colors, across = [*_palette, above], layout.gap[:-1]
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


def _links(
    view: View, threshold: float, above: Any, color_of: Callable[[int], str] | None
) -> tuple[Floats, Floats, list[Any], Ints]:
    """Both coordinates and the colours of the links in post-order, and the ids of the leaves."""
    tree, ids = view
    n, layout = tree.n, lay_out(tree)
    rows = (layout.first[n:] + tree.size[n:]).argsort(kind="stable")
    icoord, dcoord = _corners(tree, layout)
    if color_of is None:
        colors = _threshold_colors(tree, layout, threshold, above, rows)
    else:
        colors = [color_of(node) for node in ids[n + rows].tolist()]
        if not all(isinstance(color, str) for color in colors):
            raise TypeError("link_color_func must return a matplotlib color string!")
    return icoord[rows], dcoord[rows], colors, ids[layout.order]


def _leaf_texts(tree: Tree, leaves: list[int], labels: Any, show_counts: bool) -> list[Any]:
    n = tree.n
    if labels is None:
        name: Callable[[int], Any] = str
    else:
        name = getattr(labels, "iloc", labels).__getitem__  # a Series is read by position
    return [name(v) if v < n else f"({tree.size[v]})" if show_counts else "" for v in leaves]


def _contracted_merges(tree: Tree, leaves: Ints) -> Floats:
    """The place and height of each merge that is hidden strictly inside a leaf of the drawing."""
    n, first = tree.n, lay_out(tree).first
    by_start = first[leaves].argsort()
    position = by_start[first[leaves[by_start]].searchsorted(first[n:], side="right") - 1]
    hidden = tree.size[n:] < tree.size[leaves[position]]
    return np.column_stack(((position[hidden] + 0.5) * SPACING, tree.height[hidden]))


def dendrogram(
    Z: Any,
    p: int = 30,
    truncate_mode: str | None = None,
    color_threshold: float | str | None = None,
    get_leaves: bool = True,
    orientation: str = "top",
    labels: Any = None,
    count_sort: bool | str = False,
    distance_sort: bool | str = False,
    show_leaf_counts: bool = True,
    no_plot: bool = False,
    no_labels: bool = False,
    leaf_font_size: float | None = None,
    leaf_rotation: float | None = None,
    leaf_label_func: Callable[[int], Any] | None = None,
    show_contracted: bool = False,
    link_color_func: Callable[[int], str] | None = None,
    ax: Any = None,
    above_threshold_color: str = "C0",
) -> dict[str, Any]:
    """Lay out a tree as SciPy does, and draw it with matplotlib.

    Parameters
    ----------
    Z : array-like
        A linkage matrix.
    p, truncate_mode : int, str
        Show only `p` leaves, the clusters that the last merges join ("lastp"), or only `p` levels
        of merges below the root ("level").
    color_threshold : float, optional
        Each cluster below this height gets a colour of its own. By default, 0.7 of the greatest.
    get_leaves : bool
        If false, "leaves" is None.
    orientation : {"top", "bottom", "left", "right"}
        Where the root is.
    labels : sequence, optional
        A name for each observation. Above 1,000 leaves, only as many are drawn as fit on the
        axis, and zooming in shows the others.
    count_sort, distance_sort : bool or {"ascending", "descending"}
        Order each merge's children by size, or else by height. True is "ascending".
    show_leaf_counts : bool
        Label a contracted cluster with its size.
    no_plot : bool
        Only compute the result, which needs no matplotlib.
    no_labels : bool
        Draw no labels.
    leaf_font_size, leaf_rotation : float, optional
        In points and degrees. By default they follow the number of leaves.
    leaf_label_func, link_color_func : callable, optional
        Given a node's id, return its label, or the colour of its link.
    show_contracted : bool
        Mark the heights of the merges inside contracted clusters.
    ax : matplotlib.axes.Axes, optional
        By default, the current axes.
    above_threshold_color : str
        The colour of the links at or above the threshold.

    Returns
    -------
    dict
        For each link, its corners along the leaves ("icoord") and in height ("dcoord"), and its
        colour ("color_list"). For each leaf from left to right, its label ("ivl"), id ("leaves")
        and colour ("leaves_color_list").

    Examples
    --------
    >>> dendrogram([[1, 2, 1, 2], [3, 0, 4, 3]], labels="abc", no_plot=True)["ivl"]
    ['b', 'c', 'a']
    """
    if orientation not in ("top", "left", "bottom", "right"):
        raise ValueError("orientation must be one of 'top', 'left', 'bottom', or 'right'")
    matrix = as_floats(Z, "Z")
    if labels is not None and matrix.ndim == 2 and len(labels) != len(matrix) + 1:
        raise ValueError(
            "Dimensions of Z and labels must be consistent. "
            f"The tree has {len(matrix) + 1} leaves, but there are {len(labels)} labels."
        )
    tree = as_tree(matrix)
    if not isinstance(p, int | float | np.integer | np.floating):
        raise TypeError("The second argument must be a number")
    if truncate_mode not in (None, "none", "lastp", "level", "mtica"):
        raise ValueError(f"Invalid truncation mode {truncate_mode!r}: use 'lastp' or 'level'.")
    highest = tree.height.max()
    threshold: Any = 0.7 * highest if color_threshold in (None, "default") else color_threshold

    rows = _shown_rows(tree, truncate_mode, int(p))
    if len(rows):
        view = _truncate(tree, rows)
        view = view._replace(tree=_sort_children(view, tree, count_sort, distance_sort))
        icoord, dcoord, colors, ids = _links(
            view, threshold, above_threshold_color, link_color_func
        )
        leaf_colors = [colors[link] for link in _leaf_links(icoord, dcoord)]
    else:  # the root is the only leaf
        icoord = dcoord = np.empty((0, 4))
        colors, leaf_colors, ids = [], [None], np.array([2 * tree.n - 2])
    leaves = ids.tolist()
    if leaf_label_func:
        texts = [leaf_label_func(leaf) for leaf in leaves]
    else:
        texts = _leaf_texts(tree, leaves, labels, show_leaf_counts)

    if not no_plot:
        from .drawing import Canvas

        canvas = Canvas(ax, orientation, len(leaves) * SPACING, highest)
        canvas.draw_links(icoord, dcoord, colors, above_threshold_color)
        canvas.label_leaves([] if no_labels else texts, leaf_font_size, leaf_rotation)
        if show_contracted:
            canvas.mark(_contracted_merges(tree, ids))
    return {
        "icoord": icoord.tolist(),
        "dcoord": dcoord.tolist(),
        "ivl": texts,
        "leaves": leaves if get_leaves else None,
        "color_list": colors,
        "leaves_color_list": leaf_colors,
    }
