"""The dendrogram, coloured by a cut."""

from collections.abc import Collection
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .._runtime.arrays import Floats, Ints
from .._runtime.labels import for_rows, index_of
from .._tree.support import as_support
from .._tree.tree import Tree, as_tree, lay_out, node_codes
from ._branches import ORIENTATIONS, cut_codes, draw_branches
from ._canvas import INK, axes_or_new, cluster_legend, evenly, legend_beside
from ._levels import levels_of
from ._names import MOST_NAMES, as_names, inches_across, inches_along, name_ticks, set_fonts
from ._support import draw_support

_MOST_STRIPES = 4000


def _level_between(tree: Tree, joined: Ints) -> float | None:
    """A height that parts the merges within clusters from the rest, if there is one."""
    if joined.all():
        return None
    low, high = tree.height[joined].max(initial=0.0), tree.height[~joined].min()
    return low + (high - low) / 2 if low < high else None


def _draw_strip(ax: Axes, colours: Floats, root: str) -> None:
    """Make room between the leaves and their names, and fill it with a colour for each leaf."""
    n, stripes = len(colours), colours[evenly(len(colours), _MOST_STRIPES)]
    top = max(ax.get_ylim() if root == "top" else ax.get_xlim())
    near, far = -0.012 * top, -0.05 * top
    style: dict[str, Any] = {"aspect": "auto", "interpolation": "nearest", "origin": "upper"}
    if root == "top":
        ax.imshow(stripes[None], extent=(-0.5, n - 0.5, far, near), **style)
        ax.set_ylim(far, top)
    else:
        ax.imshow(stripes[:, None], extent=(far, near, n - 0.5, -0.5), **style)
        ax.set_xlim((top, far) if root == "left" else (far, top))
    ax.spines["left" if root == "top" else "bottom"].set_bounds(0, top)


def dendrogram(
    Z: ArrayLike,
    *,
    k: int | None = None,
    height: float | None = None,
    labels: Collection[object] | None = None,
    orientation: Literal["top", "left", "right"] = "top",
    support: ArrayLike | None = None,
    groups: Collection[object] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a tree, coloured by a cut. Subtrees too narrow to see become wedges.

    Parameters
    ----------
    Z : array-like
        A linkage matrix.
    k : int, optional
        Cut into this many clusters, as `cutree` does, and with its numbering. A dashed line marks
        the cut, unless ties or reversals leave no height that gives `k` clusters.
    height : float, optional
        Cut at this height instead.
    labels : sequence, optional
        The leaves' names, in the order of the rows that were clustered.
    orientation : {"top", "left", "right"}
        The side that the root is on.
    support : array-like, optional
        A value from 0 to 1 for each row of `Z`, such as `bootstrap(...).au`. Each but the root's
        is written at its merge as a percentage, rounded down, where there is room. Those of 95 and
        over are bold and red, and their merges have a dot.
    groups : sequence, optional
        A known label for each leaf, in the order of `labels`, drawn as a coloured strip.
    ax : Axes, optional
        Where to draw. By default, a new figure that is large enough for the names.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the tree, on which leaf i of the order lies at position i.

    Examples
    --------
    >>> import fastclust as fc
    >>> from matplotlib import pyplot
    >>> X = [[0, 1], [1, 0], [1, 1], [8, 9], [9, 8], [9, 9]]
    >>> ax = dendrogram(fc.linkage(X, "ward"), k=2, labels=list("abcdef"))
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['Cluster 1 (n = 3)', 'Cluster 2 (n = 3)']
    >>> pyplot.close(ax.figure)
    """
    if orientation not in ORIENTATIONS:
        raise ValueError(f"orientation must be one of {ORIENTATIONS}, not {orientation!r}.")
    if k is not None and height is not None:
        raise ValueError("Give k or height, not both.")
    tree, upright = as_tree(Z), orientation == "top"
    n, layout, names = tree.n, lay_out(tree), as_names(labels, tree.n)
    clusters = cut_codes(Z, layout, k, height)
    codes = node_codes(tree, layout, clusters)
    level = height if k is None else _level_between(tree, codes[n:] >= 0)
    values = None if support is None else as_support(support, n)
    levels, key_width = None, 0.0
    if groups is not None:
        # A Series of groups is matched to the labels' own index, or else to the names themselves.
        rows = index_of(labels)
        if rows is None and labels is not None:
            rows = names
        levels = levels_of(for_rows(rows, groups, "groups"), n, "groups")
        key_width = inches_across([*levels.names, "Missing"]) + 0.5

    along, across = inches_along(names) + 1.2, inches_across(names) + 4.2
    wide, tall = (max(along, 6), across) if upright else (across + 2.5, max(along, 3))
    ax = axes_or_new(ax, wide + key_width, tall)
    drawing = draw_branches(ax, tree, layout, codes, orientation)
    marks = [] if values is None else [draw_support(ax, tree, drawing, values, orientation, level)]
    if levels is not None:
        _draw_strip(ax, (shades := levels.colours())[levels.codes[layout.order]], orientation)
        side = "left" if orientation == "left" else "right"
        legend_beside(ax, levels.patches(shades), groups, side)
    leaf_axis, height_axis = (ax.xaxis, ax.yaxis) if upright else (ax.yaxis, ax.xaxis)
    if orientation == "left":
        ax.yaxis.tick_right()
    name_ticks(leaf_axis, names, layout.order)
    height_axis.set_label_text("Height")
    if n > MOST_NAMES:
        leaf_axis.set_label_text(f"{n:,} leaves")
    if level is not None:
        (ax.axhline if upright else ax.axvline)(level, color=INK, linestyle="--", linewidth=1)
    sizes = np.bincount(clusters[clusters >= 0])
    cluster_legend(ax, range(1, len(sizes) + 1), sizes, marks)
    set_fonts([ax], names)
    return ax
