"""Drawing the links and labels of `fastclust.dendrogram`, so that they look like SciPy's."""

import bisect
from typing import Any

import numpy as np
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.font_manager import FontProperties
from matplotlib.ticker import FixedLocator

from .._runtime.arrays import Floats
from ._fonts import families_for
from ._ticks import LeafTicks

# Up to here every leaf has a tick, so that callers can restyle `get_xticklabels()` leaf by leaf.
# Beyond it they are thinned, because ticks cost far more to draw than links.
_ALWAYS_LABELLED = 1000


class Canvas:
    """Axes addressed by place along the leaves and by height, whichever way the tree points."""

    def __init__(self, ax: Any, orientation: str, width: float, highest: float) -> None:
        if ax is None:
            from matplotlib import pyplot  # only now, so that passing `ax` never starts a backend

            ax = pyplot.gca()
        self.ax = ax
        self.upright = orientation in ("top", "bottom")
        self.leaf_side = {"top": "bottom", "bottom": "top", "left": "right", "right": "left"}[
            orientation
        ]
        self.width, self.height = width, highest + highest * 0.05
        top = self.height or 1.0  # matplotlib warns about an empty range
        heights = (0, top) if orientation in ("top", "right") else (top, 0)
        xlim, ylim = self._xy((0, width), heights)
        self.ax.set_xlim(xlim)
        self.ax.set_ylim(ylim)

    def _xy(self, along: Any, up: Any) -> tuple[Any, Any]:
        return (along, up) if self.upright else (up, along)

    def draw_links(self, along: Floats, up: Floats, colors: list[Any], topmost: Any) -> None:
        """Add one collection for each colour, so that a legend can name the clusters."""
        lines = np.stack(self._xy(along, up), axis=-1)
        links: dict[Any, list[int]] = {}
        for link, color in enumerate(colors):
            links.setdefault(color, []).append(link)
        for color in sorted(links, key=lambda color: color == topmost):
            self.ax.add_collection(LineCollection(list(lines[links[color]]), colors=[color]))

    def label_leaves(self, labels: list[Any], size: Any, rotation: Any) -> None:
        axis, count = self.ax.xaxis if self.upright else self.ax.yaxis, len(labels)
        if not count:
            axis.set_ticks([])
            return
        if size is None:
            size = (12, 10, 8, 6, 5)[bisect.bisect_left((20, 30, 50, 85), count)]
        if rotation is None:
            rotation = (0, 45, 90)[bisect.bisect_left((20, 40), count)] if self.upright else 0
        positions = (np.arange(count) + 0.5) * (self.width / count)
        axis.set_ticks_position(self.leaf_side)
        axis.set_tick_params(**{self.leaf_side: False})
        if count <= _ALWAYS_LABELLED:
            axis.set_major_locator(FixedLocator(positions.tolist()))
        else:
            points = FontProperties(size=size).get_size_in_points()
            axis.set_major_locator(LeafTicks(positions, points))
        # Escaping, unlike parse_math=False, also holds for ticks that are made on zooming.
        texts = [str(label).replace("$", r"\$") for label in labels]
        if families := families_for(texts):
            axis.set_tick_params(labelfontfamily=families)
        axis.set_ticklabels(texts, rotation=rotation, size=size)

    def mark(self, points: Floats) -> None:
        """Put a small ellipse at each place and height."""
        marks = EllipseCollection(
            *self._xy(1.0, self.height / 100),
            angles=0,
            units="xy",
            offsets=np.column_stack(self._xy(*points.T)),
            offset_transform=self.ax.transData,
            facecolors="k",
            alpha=0.5,
        )
        self.ax.add_collection(marks, autolim=False)
