"""The rows or the columns of a heat map: their order, their places, and the bands that are drawn.

Item i of the order lies at position i, plus the widths of the gaps before it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..._runtime.arrays import Floats, Ints, as_count
from ..._tree.tree import node_codes
from .._branches import cut_codes, draw_branches, laid_out
from .._canvas import MOST_CELLS, evenly
from .._names import as_names

_GAP = 0.06  # inches
_MOST_GAPS = 50  # more would be thinner than a pixel
_SHARE_OF_GAPS = 0.15  # at most, of a side's length


class Side:
    """`noun` is "rows" or "columns". Without a tree, `Z` is False."""

    def __init__(self, noun: str, given: Any, count: int, Z: Any, k: int | None) -> None:
        self.noun, self.count, self.names = noun, count, as_names(given, count)
        self.order, self.clusters = np.arange(count), np.full(count, -1)
        self.has_tree = Z is not False
        if self.has_tree:
            self.tree, self.layout = laid_out(Z, count, noun)
            k = k if k is None else as_count(k, "k" if noun == "rows" else "column_k", 1, count)
            self.order, self.clusters = self.layout.order, cut_codes(Z, self.layout, k)
        elif k is not None:
            raise ValueError(f"The {noun} have no tree, so they cannot be cut into {k} clusters.")
        starts = np.flatnonzero(np.diff(self.clusters[self.order])) + 1
        self.after_gaps: Ints = starts if len(starts) < _MOST_GAPS else starts[:0]
        # No band reaches across a gap.
        self.bands: Ints = np.union1d(evenly(count + 1, MOST_CELLS + 1), self.after_gaps)

    def spread_over(self, inches: float) -> None:
        """Set the places, with gaps that look alike on a side of any length."""
        share = min(_GAP / inches, _SHARE_OF_GAPS / max(len(self.after_gaps), 1))
        self.gap = share * self.count / (1 - share * len(self.after_gaps))
        items = np.arange(self.count)
        self.places = items + self.gap * self.after_gaps.searchsorted(items, side="right")

    @property
    def edges(self) -> Floats:
        """The bands' edges. A band reaches under the gap that follows it."""
        return np.append(self.places[self.bands[:-1]] - 0.5, self.places[-1] + 0.5)

    @property
    def caption(self) -> str:
        if self.count <= MOST_CELLS:
            return ""
        return f"{self.count:,} {self.noun}, averaged in {len(self.bands) - 1} bands"

    def draw_tree(self, ax: Axes) -> None:
        codes = node_codes(self.tree, self.layout, self.clusters)
        root = "left" if self.noun == "rows" else "top"
        draw_branches(ax, self.tree, self.layout, codes, root, self.places)


def band_means(values: Floats, sides: Sequence[Side]) -> Any:
    """Means over the bands of one side for each axis, masked where most values are missing."""
    values = values[np.ix_(*(side.order for side in sides))]
    present, sizes = ~np.isnan(values), np.ones((), int)
    sums, counts = np.where(present, values, 0.0), present
    for axis, side in enumerate(sides):
        sums = np.add.reduceat(sums, side.bands[:-1], axis)
        counts = np.add.reduceat(counts, side.bands[:-1], axis, dtype=int)
        sizes = np.multiply.outer(sizes, np.diff(side.bands))
    return np.ma.masked_array(sums / np.maximum(counts, 1), 2 * counts < sizes)
