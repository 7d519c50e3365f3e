"""Tables as shaded cells: the distances between rows, and the correlations of columns."""

from collections.abc import Collection
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .._agglomerate.linkage import linkage
from .._distance.inputs import as_input, count_items, to_source
from .._distance.metrics import MetricLike, MetricParams, Missing
from .._pca.columns import standardize
from .._runtime.arrays import Floats, as_table
from .._runtime.job import Job
from .._runtime.labels import for_rows
from .._runtime.results import column_names_of, row_names_of
from ._branches import laid_out
from ._canvas import DIVERGING, MOST_CELLS, axes_or_new, evenly
from ._names import as_names, inches_across, inches_along, name_ticks, set_fonts

_MOST_NUMBERS = 15  # variables whose correlations are still written out


def _square(
    ax: Axes | None, cells: Floats, names: Any, order: Any, unit: str, least: float, **style: Any
) -> Axes:
    """Stretch `cells` over a row and a column for each name, at least `least` inches wide."""
    side = max(inches_along(names), least) + inches_across(names) + 0.4
    ax = axes_or_new(ax, side + 1.1, side)
    ax.spines[:].set_visible(False)
    end = len(names) - 0.5
    extent = -0.5, end, end, -0.5
    image = ax.imshow(cells, extent=extent, aspect="auto", interpolation="nearest", **style)
    name_ticks(ax.xaxis, names, order)
    name_ticks(ax.yaxis, names, order)
    ax.figure.colorbar(image, ax=ax, label=unit, shrink=0.6, pad=0.02)
    set_fonts([ax], names)
    return ax


def distance_matrix(
    y: ArrayLike,
    Z: ArrayLike | None = None,
    *,
    metric: MetricLike = "euclidean",
    labels: Collection[object] | None = None,
    metric_params: MetricParams = None,
    missing: Missing = "raise",
    absent: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Shade the distances between rows in a tree's order, so that clusters are dark squares.

    Parameters
    ----------
    y : array-like or data frame
        Observations or distances, as for `linkage`. Above 600 rows, 600 are shown, evenly spaced.
    Z : array-like, optional
        The tree that orders the rows; by default, average linkage.
    metric : str or callable
        The distance between observations, as for `linkage`.
    labels : sequence, optional
        The rows' names; by default, a data frame's index.
    metric_params, missing, absent
        As for `linkage`.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the cells. The colour bar is beside them.

    Examples
    --------
    >>> from matplotlib import pyplot
    >>> X = [[0, 1], [1, 0], [1, 1], [8, 9], [9, 8], [9, 9]]
    >>> ax = distance_matrix(X, metric="manhattan")
    >>> float(ax.images[0].get_array().max())
    17.0
    >>> pyplot.close(ax.figure)
    """
    array, metric = as_input(y, metric, metric_params, missing, absent)
    n, source = count_items(array), to_source(array, metric, Job())
    rows = row_names_of(y)
    names = as_names(rows if labels is None else for_rows(rows, labels), n)
    order = laid_out(linkage(array, "average", metric) if Z is None else Z, n)[1].order
    shown = order[evenly(n, MOST_CELLS)]
    cells = [source.whole_rows((row, row + 1))[0, shown] for row in shown.tolist()]
    ax = _square(ax, np.ldexp(cells, source.exponent), names, order, "Distance", 4, cmap="cividis")
    if len(shown) < n:
        ax.set_xlabel(f"{len(shown)} of {n:,} rows")
    return ax


def correlation_matrix(X: ArrayLike, *, reorder: bool = True, ax: Axes | None = None) -> Axes:
    """Shade Pearson's correlations between columns, and write them out for up to 15 columns.

    Parameters
    ----------
    X : array-like or data frame
        Observations, with no constant column.
    reorder : bool
        Whether to put columns that are correlated, with either sign, side by side.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the cells, whose colours always span -1 to 1.

    Examples
    --------
    >>> from matplotlib import pyplot
    >>> X = [[0, 1], [1, 0], [1, 1], [8, 9], [9, 8], [9, 9]]
    >>> ax = correlation_matrix(X)
    >>> [text.get_text() for text in ax.texts]
    ['1.00', '0.98', '0.98', '1.00']
    >>> pyplot.close(ax.figure)
    """
    table = as_table(standardize(X))
    n, p = table.shape
    r, order = np.clip(table.T @ table / (n - 1), -1, 1), np.arange(p)
    if reorder and p > 2:
        order = laid_out(linkage(1 - np.abs(r[np.triu_indices(p, 1)]), "average"), p)[1].order
    r, written = r[np.ix_(order, order)], p <= _MOST_NUMBERS
    names, least = as_names(column_names_of(X), p), max(0.45 * p, 3) if written else 6
    ax = _square(ax, r, names, order, "Correlation", least, cmap=DIVERGING, vmin=-1, vmax=1)
    size = min(8, 0.25 * min(ax.bbox.size) * 72 / ax.figure.dpi / p)
    if written and size >= 5:
        style: dict[str, Any] = {"size": size, "ha": "center", "va": "center", "in_layout": False}
        for (i, j), value in np.ndenumerate(r):
            ax.text(j, i, f"{value:z.2f}", color="white" if abs(value) > 0.6 else "black", **style)
    return ax
