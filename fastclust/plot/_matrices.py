"""Tables as shaded cells: the values, the distances between rows, the correlations of columns."""

from collections.abc import Collection
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .._agglomerate.linkage import linkage
from .._agglomerate.rules import MethodName
from .._analysis.varying import standardize_present
from .._distance.inputs import as_input, count_items, to_source
from .._distance.metrics import MetricLike, MetricParams, Missing, as_metric
from .._distance.observations import configure
from .._pca.columns import standardize
from .._runtime.arrays import Floats, as_floats, as_table
from .._runtime.job import Job
from .._runtime.labels import for_rows
from .._runtime.results import names_of
from .._tree.tree import Layout, Tree, as_tree, lay_out
from ._branches import cut_codes, draw_branches, node_codes
from ._canvas import axes_or_new, evenly, split
from ._names import as_names, inches_across, inches_along, name_ticks, set_fonts

_MOST_CELLS = 600  # along one side
_MOST_NUMBERS = 15  # variables whose correlations are still written out
_DIVERGING = "RdBu_r"


def _laid_out(Z: Any, rows: int) -> tuple[Tree, Layout]:
    tree = as_tree(Z)
    if tree.n != rows:
        raise ValueError(f"The tree has {tree.n} leaves, but the data has {rows} rows.")
    return tree, lay_out(tree)


def _shade(ax: Axes, cells: Floats, shape: tuple[int, ...], **style: Any) -> Any:
    """Stretch `cells` over a table of this shape."""
    ax.spines[:].set_visible(False)
    extent = -0.5, shape[1] - 0.5, shape[0] - 0.5, -0.5
    return ax.imshow(cells, extent=extent, aspect="auto", interpolation="nearest", **style)


def _square(
    ax: Axes | None, cells: Floats, names: Any, order: Any, unit: str, least: float, **style: Any
) -> Axes:
    side = max(inches_along(names), least) + inches_across(names) + 0.4
    ax = axes_or_new(ax, side + 1.1, side)
    image = _shade(ax, cells, (len(names),) * 2, **style)
    name_ticks(ax.xaxis, names, order)
    name_ticks(ax.yaxis, names, order)
    ax.figure.colorbar(image, ax=ax, label=unit, shrink=0.6, pad=0.02)
    set_fonts([ax], names)
    return ax


def _tree_of_rows(rows: Floats, scale: bool, method: MethodName | None, metric: Any) -> Floats:
    # Nothing says that a function is defined on standardised values, and distances must stay so.
    if scale and as_metric(metric).standardised:
        rows = standardize_present(rows, metric)
    default: MethodName = "ward" if as_metric(metric).euclidean else "average"
    return linkage(rows, default if method is None else method, metric)


def heatmap(
    X: ArrayLike,
    Z: ArrayLike | None = None,
    *,
    k: int | None = None,
    method: MethodName | None = None,
    metric: MetricLike = "euclidean",
    scale: bool = True,
    metric_params: MetricParams = None,
    missing: Missing = "raise",
    ax: Axes | None = None,
) -> Axes:
    """Shade a table, with its rows and its columns each in the order of a tree.

    Parameters
    ----------
    X : array-like or data frame
        Observations. Above 600 rows, a band shows the mean of neighbouring rows.
    Z : array-like, optional
        The tree of the rows. By default it is built by `method` and `metric`. Columns are
        clustered by average linkage on the Euclidean distance of the values shown.
    k : int, optional
        Colour the rows' tree by this many clusters.
    method : str, optional
        By default Ward's linkage under Euclidean distance, and average linkage under any other.
    metric : str or callable
        A function, or a metric of counts, shares or presence such as Bray-Curtis, is given X as it
        is. Any other is given the values shown.
    scale : bool
        Whether to show standardised columns. A constant column is shown as 0.
    metric_params, missing
        As for `linkage`. Gaps are shown in grey.
    ax : Axes, optional
        The subplot to divide. It becomes the panel of cells, and is returned.

    Returns
    -------
    matplotlib.axes.Axes
        The panel of cells.

    Examples
    --------
    >>> from matplotlib import pyplot
    >>> X = [[0, 1], [1, 0], [1, 1], [8, 9], [9, 8], [9, 9]]
    >>> ax = heatmap(X, k=2)
    >>> ax.images[0].get_array().shape
    (6, 2)
    >>> pyplot.close(ax.figure)
    """
    metric, gaps = configure(metric, X, metric_params, missing), missing == "pairwise"
    values = as_floats(X, "X", gaps=gaps)
    as_table(np.where(np.isnan(values), 0.0, values) if gaps else values, min_rows=2)
    table = standardize_present(values) if scale else values
    (n, p), given = table.shape, names_of(X)
    rows, columns = as_names(given[0], n), as_names(given[1], p)
    Z = _tree_of_rows(values, scale, method, metric) if Z is None else Z
    tree, layout = _laid_out(Z, n)
    codes = node_codes(tree, layout, cut_codes(Z, layout, k))

    width, height = max(1.4 * inches_along(columns), 4), max(inches_along(rows), 2.5)
    size = width + inches_across(rows) + 2.8, height + inches_across(columns) + 1.3
    ax = axes_or_new(ax, *size)
    grid = split(ax, (1.6, width, 0.15), (0.9, height))
    ax.set_subplotspec(grid[1, 1])
    branches: list[tuple[Any, ...]] = [(grid[1, 0], tree, layout, codes, "left")]
    across = np.arange(p)
    if p > 1:
        top = _laid_out(linkage(table.T, "average", missing=missing), p)
        branches.append((grid[0, 1], *top, np.full(2 * p - 1, -1), "top"))
        across = top[1].order
    for place, *drawing in branches:
        side = ax.figure.add_subplot(place, xticks=[], yticks=[], frame_on=False)
        draw_branches(side, *drawing)

    edges = evenly(n + 1, _MOST_CELLS + 1)
    present = ~np.isnan(table := table[layout.order])
    sums = np.add.reduceat(np.where(present, table, 0.0), edges[:-1])
    cells = np.ma.divide(sums, np.add.reduceat(present, edges[:-1], dtype=int))[:, across]
    ax.set_facecolor("0.6")
    # A few extreme cells would otherwise leave all the others white.
    limit = min(np.abs(cells).max(), 3.0) or 1.0
    style = {"cmap": _DIVERGING, "vmin": -limit, "vmax": limit} if scale else {"cmap": "cividis"}
    image = _shade(ax, cells, table.shape, **style)
    ax.yaxis.tick_right()
    name_ticks(ax.yaxis, rows, layout.order)
    name_ticks(ax.xaxis, columns, across)
    set_fonts([ax], rows, columns)
    key = ax.figure.add_subplot(grid[1, 2], box_aspect=16)
    ax.figure.colorbar(
        image,
        cax=key,
        label="Standard deviations from the mean" if scale else "Value",
        extend="both" if scale and np.abs(cells).max() > limit else "neither",
    )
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
    rows = names_of(y)[0]
    names = as_names(rows if labels is None else for_rows(rows, labels), n)
    order = _laid_out(linkage(array, "average", metric) if Z is None else Z, n)[1].order
    shown = order[evenly(n, _MOST_CELLS)]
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
        order = _laid_out(linkage(1 - np.abs(r[np.triu_indices(p, 1)]), "average"), p)[1].order
    r, written = r[np.ix_(order, order)], p <= _MOST_NUMBERS
    names, least = as_names(names_of(X)[1], p), max(0.45 * p, 3) if written else 6
    ax = _square(ax, r, names, order, "Correlation", least, cmap=_DIVERGING, vmin=-1, vmax=1)
    size = min(8, 0.25 * min(ax.bbox.size) * 72 / ax.figure.dpi / p)
    if written and size >= 5:
        style: dict[str, Any] = {"size": size, "ha": "center", "va": "center", "in_layout": False}
        for (i, j), value in np.ndenumerate(r):
            ax.text(j, i, f"{value:z.2f}", color="white" if abs(value) > 0.6 else "black", **style)
    return ax
