"""`plot.heatmap`: from its arguments to the parts of the picture."""

from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Colormap
from matplotlib.typing import ColorType
from numpy.typing import ArrayLike

from ..._agglomerate.rules import MethodName
from ..._distance.metrics import MetricLike, MetricParams, Missing
from ..._runtime.results import names_of
from .._canvas import cluster_patches
from .._levels import MISSING
from .annotations import Painter, as_columns
from .key import Bar, Entry
from .panels import draw_panels
from .shading import check_colours, choose_shading, is_signed
from .sides import Side, band_means
from .table import read_table

_TITLES = {"column": "Column z-score", "row": "Row z-score", None: "Value"}
_BAR = 1.3  # inches


def _cluster_entries(side: Side) -> list[Entry]:
    sizes = np.bincount(side.clusters[side.clusters >= 0])
    patches = cluster_patches(map(str, range(1, len(sizes) + 1)), sizes)
    return [Entry(f"{side.noun[:-1].capitalize()} cluster", patches)] if patches else []


def heatmap(
    X: ArrayLike,
    Z: ArrayLike | Literal[False] | None = None,
    *,
    k: int | None = None,
    method: MethodName | None = None,
    metric: MetricLike = "euclidean",
    column_tree: ArrayLike | Literal[False] | None = None,
    column_k: int | None = None,
    column_method: MethodName = "average",
    column_metric: MetricLike = "euclidean",
    row_annotations: Any = None,
    column_annotations: Any = None,
    scale: Literal["column", "row"] | bool | None = True,
    cmap: str | Colormap | None = None,
    center: float | None = None,
    vmin: float | None = None,
    vmax: float | None = None,
    missing_color: ColorType = MISSING,
    metric_params: MetricParams = None,
    missing: Missing | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Shade a table, with its rows and its columns each in the order of a tree.

    Parameters
    ----------
    X : array-like or data frame
        Observations. Above 600 rows or columns, a band shows the mean of neighbouring ones.
    Z : array-like or False, optional
        The tree of the rows, or False to keep their order. By default it is built by `method` and
        `metric`.
    k : int, optional
        Colour the rows' tree by this many clusters, and leave gaps between up to 50 of them.
    method : str, optional
        By default Ward's linkage under Euclidean distance, and average linkage under any other.
    metric : str or callable
        A function, or a metric of counts, shares or presence such as Bray-Curtis, is given X as it
        is. Any other is given the values shown.
    column_tree, column_k, column_method, column_metric
        As `Z`, `k`, `method` and `metric`, for the columns. The default is average linkage.
    row_annotations, column_annotations : data frame, Series or dict of sequences, optional
        A strip of colour for each variable, which has a value for each row, or each column, of X.
        pandas objects are matched by name. Numbers get a colour bar, and anything else a legend,
        as do whole numbers that repeat up to 10 values. Values may be missing.
    scale : {"column", "row", None} or bool
        What to standardise. True is "column" and False is None. A constant one is shown as 0.
    cmap : str or Colormap, optional
        By default blue to red if there is a `center`, and viridis otherwise.
    center : float, optional
        The value in the middle of the colours. By default 0, if the values shown have both signs.
    vmin, vmax : float, optional
        The values at the ends of the colours. Around a `center`, one mirrors the other by default.
    missing_color : colour
        For missing cells and annotations.
    metric_params : dict, optional
        The arguments of `metric`, as for `linkage`.
    missing : {"raise", "pairwise"}, optional
        As for `linkage`. By default a table with gaps is drawn, with trees on pairwise distances.
    ax : Axes, optional
        The subplot to divide. It becomes the panel of cells, and is returned.

    Returns
    -------
    matplotlib.axes.Axes
        The panel of cells, whose colour bar is `ax.images[0].colorbar`. Row i of the order lies at
        position i, plus the widths of the gaps before it.

    Examples
    --------
    >>> from matplotlib import pyplot
    >>> X = [[0, 1], [1, 0], [1, 1], [8, 9], [9, 8], [9, 9]]
    >>> ax = heatmap(X, k=2, row_annotations={"Site": list("aaabbb")})
    >>> ax.images[0].get_array().shape
    (6, 2)
    >>> pyplot.close(ax.figure)
    """
    check_colours(missing_color, vmin=vmin, center=center, vmax=vmax)
    table, (row_names, column_names) = read_table(X, scale, missing), names_of(X)
    of_rows = as_columns(row_annotations, row_names, "row_annotations")
    of_columns = as_columns(column_annotations, column_names, "column_annotations")
    n, p = table.values.shape
    if Z is None or Z is True:
        Z = table.row_tree(method, metric, metric_params)
    if column_tree is None and metric == "precomputed":  # the columns are the same items
        column_tree = Z
    elif column_tree is None or column_tree is True:
        column_tree = table.column_tree(column_method, column_metric) if p > 1 else False
    rows = Side("rows", row_names, n, Z, k)
    columns = Side("columns", column_names, p, column_tree, column_k)

    cells, standardised = band_means(table.values, [rows, columns]), table.scale is not None
    shading = choose_shading(
        cells,
        signed=standardised or is_signed(table.values),
        standardised=standardised,
        cmap=cmap,
        center=center,
        vmin=vmin,
        vmax=vmax,
        missing_color=missing_color,
    )
    painter = Painter(missing_color)
    column_notes = painter.paint(of_columns, columns, "column_annotations")
    row_notes = painter.paint(of_rows, rows, "row_annotations")
    entries = [
        painter.bar_entry(_TITLES[table.scale], Bar(shading, cells, _BAR)),
        *(note.entry for note in column_notes + row_notes),
        *_cluster_entries(rows),
        *_cluster_entries(columns),
    ]
    return draw_panels(ax, rows, columns, row_notes, column_notes, entries)
