"""Drawing what `dendrogram` laid out. Importing this needs matplotlib."""

import bisect
import math
from typing import Any

import numpy as np

from .._runtime.arrays import Floats
from .._runtime.extras import require
from .fonts import families_for

_collections = require("matplotlib.collections", "plot")
_fonts = require("matplotlib.font_manager", "plot")
_FixedLocator: Any = require("matplotlib.ticker", "plot").FixedLocator

# Up to here every leaf has a tick, so that callers can restyle `get_xticklabels()` leaf by leaf.
_ALWAYS_LABELLED = 1000


class FittingLocator(_FixedLocator):
    """Of the ticks in view, as many as fit side by side. Ticks cost far more to draw than links."""

    def __init__(self, positions: Floats, points: float) -> None:
        super().__init__(positions)
        self.points = points

    def __call__(self) -> Floats:
        low, high = sorted(self.axis.get_view_interval())
        first, end = self.locs.searchsorted(low), self.locs.searchsorted(high, side="right")
        ax = self.axis.axes
        pixels = ax.bbox.width if self.axis is ax.xaxis else ax.bbox.height
        room = max(pixels / ax.figure.dpi * 72 // self.points, 1)
        return self.locs[first : end : max(math.ceil((end - first) / room), 1)]


class Canvas:
    """Axes addressed by place along the leaves and by height, whichever way the tree points."""

    def __init__(self, ax: Any, orientation: str, width: float, highest: float) -> None:
        self.ax = require("matplotlib.pyplot", "plot").gca() if ax is None else ax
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
            self.ax.add_collection(_collections.LineCollection(lines[links[color]], colors=[color]))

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
            axis.set_major_locator(_FixedLocator(positions))
        else:
            points = _fonts.FontProperties(size=size).get_size_in_points()
            axis.set_major_locator(FittingLocator(positions, points))
        # Escaping, unlike parse_math=False, also holds for ticks that are made on zooming.
        texts = [str(label).replace("$", r"\$") for label in labels]
        if families := families_for(texts):
            axis.set_tick_params(labelfontfamily=families)
        axis.set_ticklabels(texts, rotation=rotation, size=size)

    def mark(self, points: Floats) -> None:
        """Put a small ellipse at each place and height."""
        marks = _collections.EllipseCollection(
            *self._xy(1.0, self.height / 100),
            angles=0,
            units="xy",
            offsets=np.column_stack(self._xy(*points.T)),
            offset_transform=self.ax.transData,
            facecolors="k",
            alpha=0.5,
        )
        self.ax.add_collection(marks, autolim=False)
