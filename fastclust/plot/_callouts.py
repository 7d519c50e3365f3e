"""Names beside points, placed at each draw where they cover nothing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from .._runtime.arrays import Floats
from ._canvas import INK, evenly
from ._names import plain

# Directions to try, and then distances in points: beyond the first, a line leads to the name.
_SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])
_DISTANCES = 4.0, 9.0, 16.0, 24.0


class Callouts(Artist):
    """Earlier names choose first, and a name with no free place is left out.

    Each name prefers its direction in `outward`. `avoid` holds points, and `blocks` rectangles as
    (x0, y0, x1, y1), in data coordinates.
    """

    zorder = 0.1  # drawn before the texts that it moves

    def __init__(
        self,
        ax: Axes,
        points: Floats,
        names: Sequence[Any],
        outward: Floats,
        avoid: Floats,
        blocks: Any = (),
        distances: Sequence[float] = _DISTANCES,
    ) -> None:
        super().__init__()
        self.ax, self.points = ax, points
        self.steps = np.tile(_SIDES, (len(distances), 1))
        self.distances = np.repeat(distances, len(_SIDES))[:, None]
        angles = np.arctan2(*self.steps.T) - np.arctan2(*outward.T)[:, None]
        # Nearer is better, then the outward direction, and then a side before a corner.
        self.costs = self.distances.T - 3 * np.cos(angles) + 2 * self.steps.all(axis=1)
        self.avoid, self.blocks = avoid[evenly(len(avoid), 2000)], np.reshape(blocks, (-1, 2))
        style: dict[str, Any] = {"size": 8, "ha": "center", "va": "center", "in_layout": False}
        self.texts = [
            ax.text(x, y, plain(name, 28), color=INK, **style)
            for (x, y), name in zip(points, names)
        ]
        self.leaders = LineCollection([], colors="#888888", linewidths=0.5, in_layout=False)
        ax.add_collection(self.leaders, autolim=False)
        self.set_in_layout(False)
        ax.add_artist(self)

    def draw(self, renderer: Any) -> None:
        to_screen, point = self.ax.transData.transform, renderer.points_to_pixels(1.0)
        to_data, frame = self.ax.transData.inverted().transform, self.ax.bbox
        dots, blocks = to_screen(self.avoid), to_screen(self.blocks).reshape(-1, 2, 2)
        lows = np.concatenate((dots - 2.5 * point, blocks.min(axis=1)))
        highs = np.concatenate((dots + 2.5 * point, blocks.max(axis=1)))
        leaders = []
        for text, at, cost in zip(self.texts, to_screen(self.points), self.costs):
            text.set_visible(True)
            half = np.divide(text.get_window_extent(renderer).size, 2) + 0.7 * point
            centres = at + self.steps * (self.distances * point + half)
            low, high = centres - half, centres + half
            covers = ((low[:, None] < highs) & (high[:, None] > lows)).all(axis=2).any(axis=1)
            free = ~covers & (low >= frame.min).all(axis=1) & (high <= frame.max).all(axis=1)
            text.set_visible(bool(free.any()) and frame.contains(*at))
            if text.get_visible():
                best = np.where(free, cost, np.inf).argmin()
                text.set_position(tuple(to_data(centres[best])))
                lows, highs = np.vstack((lows, low[best])), np.vstack((highs, high[best]))
                leaders.append(to_data([at, at + self.steps[best] * self.distances[best] * point]))
        self.leaders.set_segments(leaders)
