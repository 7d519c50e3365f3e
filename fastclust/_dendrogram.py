"""SciPy's `dendrogram`. It lies above `plot`, which it imports only if there is drawing to do."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from ._runtime.arrays import as_floats
from ._tree.dendrogram import SPACING, Coloring, contracted_merges, lay_out_links, leaf_texts
from ._tree.tree import as_tree

if TYPE_CHECKING:
    from .plot._canvas import Axes

_DEFAULT_PALETTE = tuple(f"C{k}" for k in range(1, 10))
_palette = _DEFAULT_PALETTE


class Dendrogram(TypedDict):
    """The dictionary that `dendrogram` returns."""

    icoord: list[list[float]]
    dcoord: list[list[float]]
    ivl: list[object]
    leaves: list[int] | None
    color_list: list[str]
    leaves_color_list: list[str | None]


def set_link_color_palette(palette: list[str] | tuple[str, ...] | None) -> None:
    """Set the colours that `dendrogram` cycles through below its threshold, for all later calls.

    Parameters
    ----------
    palette : list or tuple of str, or None
        Matplotlib colours. None restores the default, "C1" to "C9".

    Returns
    -------
    None

    Examples
    --------
    >>> set_link_color_palette(["teal"])
    >>> dendrogram([[1, 2, 1, 2], [3, 0, 4, 3]], no_plot=True)["color_list"]
    ['teal', 'C0']
    >>> set_link_color_palette(None)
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


def dendrogram(
    Z: ArrayLike,
    p: int = 30,
    truncate_mode: Literal["lastp", "level", "mtica", "none"] | None = None,
    color_threshold: float | Literal["default"] | None = None,
    get_leaves: bool = True,
    orientation: Literal["top", "bottom", "left", "right"] = "top",
    labels: Collection[object] | None = None,
    count_sort: bool | Literal["ascending", "descending"] = False,
    distance_sort: bool | Literal["ascending", "descending"] = False,
    show_leaf_counts: bool = True,
    no_plot: bool = False,
    no_labels: bool = False,
    leaf_font_size: float | None = None,
    leaf_rotation: float | None = None,
    leaf_label_func: Callable[[int], object] | None = None,
    show_contracted: bool = False,
    link_color_func: Callable[[int], str] | None = None,
    ax: "Axes | None" = None,  # noqa: UP037, since the signature must not need Matplotlib
    above_threshold_color: str = "C0",
) -> Dendrogram:
    """Lay out a tree as SciPy does, and draw it with matplotlib.

    Parameters
    ----------
    Z : array-like
        A linkage matrix.
    p : int
        How many leaves or levels `truncate_mode` keeps.
    truncate_mode : {"lastp", "level"}, optional
        Show only `p` leaves, the clusters that the last merges join ("lastp"), or only `p` levels
        of merges below the root ("level", or by its old name "mtica").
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
    if color_threshold is None or color_threshold == "default":
        color_threshold = 0.7 * highest

    links = lay_out_links(
        tree,
        truncate_mode=truncate_mode,
        p=int(p),
        count_sort=count_sort,
        distance_sort=distance_sort,
        coloring=Coloring(_palette, color_threshold, above_threshold_color, link_color_func),
    )
    leaves = links.leaves.tolist()
    if leaf_label_func:
        texts = [leaf_label_func(leaf) for leaf in leaves]
    else:
        texts = leaf_texts(tree, leaves, labels, show_leaf_counts)

    if not no_plot:
        from .plot._scipy_style import Canvas

        canvas = Canvas(ax, orientation, len(leaves) * SPACING, highest)
        canvas.draw_links(links.icoord, links.dcoord, links.colors, above_threshold_color)
        canvas.label_leaves([] if no_labels else texts, leaf_font_size, leaf_rotation)
        if show_contracted:
            canvas.mark(contracted_merges(tree, links.leaves))
    return {
        "icoord": links.icoord.tolist(),
        "dcoord": links.dcoord.tolist(),
        "ivl": texts,
        "leaves": leaves if get_leaves else None,
        "color_list": links.colors,
        "leaves_color_list": links.leaf_colors,
    }
