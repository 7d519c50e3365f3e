"""Drawing shaded cells, with gaps between the clusters."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.image import PcolorImage

from .sides import Side

_MOST_RULED = 60  # cells along a side, up to which a fine line parts each from the next
_MOST_VECTORS = 5000  # cells, which take about a megabyte of SVG


class Cells(PcolorImage):
    """An image with a value, or a colour, for each pair of bands.

    It draws itself as a mesh, which can leave gaps, and whose edges stay sharp in a PDF.
    """

    def __init__(self, ax: Axes, cells: Any, rows: Side, columns: Side, **style: Any) -> None:
        x, y = columns.edges, rows.edges
        super().__init__(ax, x, y, cells, extent=(x[0], x[-1], y[0], y[-1]), **style)
        self.sides = rows, columns
        self.most_vectors = _MOST_VECTORS
        ax.add_image(self)
        ax.set(xlim=(x[0], x[-1]), ylim=(y[-1], y[0]))
        ax.spines[:].set_visible(False)

    def draw(self, renderer: Any) -> None:
        if not self.get_visible():
            return
        colours, edges = self.to_rgba(self.get_array()), []  # type: ignore[arg-type]
        for axis, side in enumerate(self.sides):
            at = side.bands.searchsorted(side.after_gaps)
            colours = np.insert(colours, at, 0, axis)
            edges.append(np.insert(side.edges, at, side.edges[at] - side.gap))
        ruled = max(side.count for side in self.sides) <= _MOST_RULED
        mesh = QuadMesh(
            np.dstack(np.meshgrid(*edges[::-1])),
            antialiased=ruled,
            facecolors=colours.reshape(-1, 4),
            edgecolors="white" if ruled else "none",
            linewidths=0.4 * ruled,
            snap=True,
            transform=self.axes.transData,
            clip_box=self.axes.bbox,
            figure=self.figure,
            rasterized=colours[..., 0].size > self.most_vectors,
        )
        mesh.draw(renderer)
        self.stale = False
