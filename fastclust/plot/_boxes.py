"""Box plots that name the outliers."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from numpy.typing import ArrayLike

from .._analysis.varying import standardize_varying
from .._runtime.arrays import as_count, as_table
from .._runtime.results import names_of
from ._callouts import Callouts
from ._canvas import BLUE, RED, axes_or_new
from ._names import as_names, inches_across, inches_along, name_ticks, set_fonts

_HALF = 0.2  # of a box's thickness
_MOST_NAMED = 150  # in the whole plot


def boxplots(X: ArrayLike, *, scale: bool = True, most: int = 3, ax: Axes | None = None) -> Axes:
    """Draw a box for each column, and name the rows more than 1.5 box lengths outside it.

    Parameters
    ----------
    X : array-like or data frame
        Observations.
    scale : bool
        Whether to standardise the columns, so that they share an axis. A constant one lies at 0.
    most : int
        How many outliers to name in each column, farthest first, where there is room.
    ax : Axes, optional
        Where to draw. By default, a new figure that grows with the number of columns, so that
        each has room for its name.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the boxes, with the first column at the top.

    Examples
    --------
    >>> from matplotlib import pyplot
    >>> X = [[1, 5], [2, 6], [3, 7], [4, 8], [50, 9]]
    >>> ax = boxplots(X)
    >>> [text.get_text() for text in ax.texts]  # the outlier is row 4
    ['4']
    >>> pyplot.close(ax.figure)
    """
    table, most = standardize_varying(X) if scale else as_table(X), as_count(most, "most", 0)
    (n, p), given = table.shape, names_of(X)
    rows, columns = as_names(given[0], n), as_names(given[1], p)
    low, middle, high = np.quantile(table, [0.25, 0.5, 0.75], axis=0)
    beyond = np.maximum(low - table, table - high) - 1.5 * (high - low)
    inside = beyond <= 0
    least = np.minimum(table.min(axis=0, where=inside, initial=np.inf), low)
    greatest = np.maximum(table.max(axis=0, where=inside, initial=-np.inf), high)

    ax = axes_or_new(ax, 8 + inches_across(columns), max(2.3 * inches_along(columns) + 0.7, 2))
    y = np.arange(p)
    top, bottom = y - _HALF, y + _HALF
    boxes = np.transpose([(low, top), (high, top), (high, bottom), (low, bottom)], (2, 0, 1))
    ax.add_collection(PolyCollection(list(boxes), facecolors="#CFE5F3", edgecolors=BLUE))
    strokes = [(least, y), (low, y)], [(high, y), (greatest, y)], [(middle, top), (middle, bottom)]
    lines = np.transpose(strokes, (0, 3, 1, 2)).reshape(-1, 2, 2)
    ax.add_collection(LineCollection(list(lines), colors=BLUE, linewidths=1.3))

    row, column = np.nonzero(~inside)
    order = np.lexsort((-beyond[row, column], column))
    row, column = row[order], column[order]
    points = np.column_stack((table[row, column], column))
    ax.plot(*points.T, "o", color=RED, markersize=3.5, rasterized=len(points) > 1000)
    place = np.arange(len(row)) - column.searchsorted(column)  # within its column
    named = place.argsort(kind="stable")[: min((place < most).sum(), _MOST_NAMED)]
    blocks = np.column_stack((least, top, greatest, bottom))
    outward = np.column_stack((points[:, 0] - middle[column], np.zeros(len(row))))
    Callouts(ax, points[named], [rows[i] for i in row[named]], outward[named], points, blocks)

    ax.margins(x=0.1)
    ax.set(ylim=(p - 0.4, -0.7), xlabel="Standard deviations from the mean" if scale else "Value")
    ax.hlines(y[1:] - 0.5, 0, 1, "#EEEEEE", transform=ax.get_yaxis_transform(), zorder=0)
    name_ticks(ax.yaxis, columns)
    set_fonts([ax], columns)
    return ax
