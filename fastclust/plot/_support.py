"""Support values at a tree's merges."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from .._runtime.arrays import Floats
from .._tree.support import SUPPORTED, percent
from .._tree.tree import Tree
from ._branches import Drawing
from ._callouts import Callouts

_STRONG = percent(SUPPORTED)
_MOST_VALUES = 250  # more than a page holds
_COLOUR = "#B2182B"


def draw_support(
    ax: Axes, tree: Tree, drawing: Drawing, support: Floats, root: str, cut: float | None
) -> Line2D:
    """Write percentages where they cover no line, and return the legend's entry."""
    values = percent(support[drawing.rows])
    # The root holds every leaf, so it says nothing.
    by_size = np.argsort(-tree.size[tree.n + drawing.rows], kind="stable")[1 : _MOST_VALUES + 1]
    shown = by_size[np.argsort(values[by_size] < _STRONG, kind="stable")]
    points, strong = drawing.merges[shown], values[shown] >= _STRONG
    towards_root = {"top": (1, 1), "left": (-1, 1), "right": (1, 1)}[root]
    outward = np.tile(towards_root, (len(shown), 1))
    # The line of the cut is taken, and so is all below 0, where the strip of groups lies.
    spans = [(-tree.height.max(), 0.0), *([] if cut is None else [(cut, cut)])]
    across = np.array([[(-1, low), (tree.n, high)] for low, high in spans])
    across = across if root == "top" else across[..., ::-1]
    segments = np.concatenate((drawing.lines[:, :2], drawing.lines[:, 1:], across))
    # A value any farther from its merge could be read as a neighbour's.
    callouts = Callouts(ax, points, values[shown].tolist(), outward, points[:0], segments, (1.0,))
    callouts.leaders.set_visible(False)
    for text, stands_out in zip(callouts.texts, strong):
        text.set_size(7)
        if stands_out:
            text.set(color=_COLOUR, fontweight="bold")
    label = f"Support ≥ {_STRONG}%"
    return ax.plot(*points[strong].T, "o", color=_COLOUR, ms=3.5, mew=0, label=label)[0]
