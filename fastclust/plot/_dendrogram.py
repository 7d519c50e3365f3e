"""The dendrogram, coloured by a cut."""

from collections.abc import Collection
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .._runtime.arrays import Ints
from .._tree.tree import Tree, as_tree, lay_out
from ._branches import ORIENTATIONS, cut_codes, draw_branches, node_codes
from ._canvas import INK, axes_or_new, cluster_legend
from ._names import MOST_NAMES, as_names, inches_across, inches_along, name_ticks, set_fonts


def _level_between(tree: Tree, joined: Ints) -> float | None:
    """A height that parts the merges within clusters from the rest, if there is one."""
    if joined.all():
        return None
    low, high = tree.height[joined].max(initial=0.0), tree.height[~joined].min()
    return low + (high - low) / 2 if low < high else None


def dendrogram(
    Z: ArrayLike,
    *,
    k: int | None = None,
    height: float | None = None,
    labels: Collection[object] | None = None,
    orientation: Literal["top", "left", "right"] = "top",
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

    along, across = inches_along(names) + 1.2, inches_across(names) + 4.2
    ax = axes_or_new(ax, *((max(along, 6), across) if upright else (across + 2.5, max(along, 3))))
    draw_branches(ax, tree, layout, codes, orientation)
    leaf_axis, height_axis = (ax.xaxis, ax.yaxis) if upright else (ax.yaxis, ax.xaxis)
    if orientation == "left":
        ax.yaxis.tick_right()
    name_ticks(leaf_axis, names, layout.order)
    height_axis.set_label_text("Height")
    if n > MOST_NAMES:
        leaf_axis.set_label_text(f"{n:,} leaves")
    if clusters[0] >= 0:
        level = _level_between(tree, codes[n:] >= 0) if height is None else height
        if level is not None:
            (ax.axhline if upright else ax.axvline)(level, color=INK, linestyle="--", linewidth=1)
        sizes = np.bincount(clusters)
        cluster_legend(ax, range(1, len(sizes) + 1), sizes)
    set_fonts([ax], names)
    return ax
