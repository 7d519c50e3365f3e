"""Pictures that judge cuts: silhouettes, the criteria for k, and the Bk curve."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import MaxNLocator

from .._analysis.choose_k import ChosenK
from .._analysis.silhouette import Silhouette
from .._compare.partitions import BkCurve
from ._canvas import (
    BLUE,
    FAINT,
    INK,
    RED,
    axes_or_new,
    cluster_legend,
    colours,
    evenly,
    groups_of,
    legend_above,
)
from ._names import as_names, inches_across, inches_along, name_ticks, set_fonts

_MOST_POINTS = 1000
_MOST_LINEAR = 200  # leaves, above which the Bk curve has a logarithmic scale
_MEASURES = {
    "elbow": "Within-cluster sum of squares",
    "silhouette": "Mean silhouette width",
    "gap": "Gap statistic",
}


def silhouette(result: Silhouette, *, ax: Axes | None = None) -> Axes:
    """Draw each row's silhouette width, by cluster and widest first, with the mean as a line.

    Parameters
    ----------
    result : Silhouette
        What `fastclust.silhouette` returned.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the bars, with the first cluster at the top.

    Examples
    --------
    >>> import fastclust as fc
    >>> from matplotlib import pyplot
    >>> X = [[0, 1], [1, 0], [1, 1], [8, 9], [9, 8], [9, 9]]
    >>> ax = silhouette(fc.silhouette(X, [1, 1, 1, 2, 2, 2]))
    >>> ax.get_xlabel()
    'Silhouette width (dashed: the mean, 0.90)'
    >>> pyplot.close(ax.figure)
    """
    n = len(result.widths)
    names, (clusters, codes, sizes) = as_names(result.row_names, n), groups_of(result.labels)
    order = np.lexsort((-result.widths, codes))
    # One bar stands for a run of rows, and a run never spans two clusters.
    edges = np.union1d(evenly(n + 1, _MOST_POINTS), sizes.cumsum())
    widths = np.add.reduceat(result.widths[order], edges[:-1]) / np.diff(edges)
    gap = 0.1 if n <= 150 else 0.0
    top, bottom, zero = edges[:-1] - 0.5 + gap, edges[1:] - 0.5 - gap, np.zeros(len(widths))
    bars = np.transpose([(zero, top), (widths, top), (widths, bottom), (zero, bottom)], (2, 0, 1))

    ax = axes_or_new(ax, 7 + inches_across(names), max(0.85 * inches_along(names) + 1, 3))
    ax.add_collection(
        PolyCollection(list(bars), color=colours(codes[order[edges[:-1]]]), linewidths=0.4)
    )
    ax.axvline(result.mean, color=INK, linestyle="--", linewidth=1)
    ax.set(xlim=(min(widths.min() - 0.02, 0), 1), ylim=(n - 0.5, -0.5))
    ax.set_xlabel(f"Silhouette width (dashed: the mean, {result.mean:.2f})")
    name_ticks(ax.yaxis, names, order)
    cluster_legend(ax, clusters, sizes)
    set_fonts([ax], names)
    return ax


def k_curve(result: ChosenK, *, ax: Axes | None = None) -> Axes:
    """Draw the elbow, silhouette or gap curve, and ring the k that it chooses.

    Parameters
    ----------
    result : ChosenK
        What `choose_k` returned. The gap statistic has bars of one standard error.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the curve, whose title gives the chosen k.

    Examples
    --------
    >>> import fastclust as fc
    >>> from matplotlib import pyplot
    >>> X = [[0, 1], [1, 0], [1, 1], [8, 9], [9, 8], [9, 9]]
    >>> ax = k_curve(fc.choose_k(X, "silhouette"))
    >>> ax.get_title()
    'Silhouette: k = 2'
    >>> pyplot.close(ax.figure)
    """
    ax = axes_or_new(ax, 4.4, 3.3)
    scores = np.where(np.isfinite(result.scores), result.scores, np.nan)  # equal rows: no gap
    ax.errorbar(result.ks, scores, result.errors, fmt="o-", color=BLUE, markersize=4, capsize=2)
    ax.axvline(result.k, color=RED, linestyle="--", linewidth=1)
    ax.plot(result.k, scores[result.k - result.ks[0]], "o", color=RED, mfc="none", markersize=11)
    ax.set(xlabel="Number of clusters, k", ylabel=_MEASURES[result.criterion])
    ax.set_title(f"{result.criterion.capitalize()}: k = {result.k}", fontsize=11)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.margins(y=0.08)
    return ax


def bk_curve(result: BkCurve, *, ax: Axes | None = None) -> Axes:
    """Draw two trees' Fowlkes-Mallows index at each k, over the band that chance would give.

    Parameters
    ----------
    result : BkCurve
        What `fastclust.bk_curve` returned. Above 200 leaves, k is on a logarithmic scale.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the curve and its band.

    Examples
    --------
    >>> import fastclust as fc
    >>> from matplotlib import pyplot
    >>> X = [[0, 1], [1, 0], [1, 1], [8, 9], [9, 8], [9, 9]]
    >>> ax = bk_curve(fc.bk_curve(fc.single(X), fc.ward(X)))
    >>> ax.lines[0].get_xdata().tolist()
    [2, 3, 4, 5]
    >>> pyplot.close(ax.figure)
    """
    if not (count := len(result.k)):
        raise ValueError("A Bk curve needs trees of at least 3 leaves.")
    ax, shown = axes_or_new(ax, 7, 4), np.arange(count)
    if count + 2 > _MOST_LINEAR:  # k runs from 2 to one less than the number of leaves
        shown = np.unique(np.geomspace(1, count, _MOST_POINTS).round().astype(np.int64)) - 1
        ax.set_xscale("log")
    else:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    k, expected = result.k[shown], result.expected[shown]
    margin = 2 * np.sqrt(result.variance[shown])
    ax.plot(k, result.index[shown], ".-" if count < 60 else "-", color=BLUE, label="The two trees")
    ax.plot(k, expected, "--", color=INK, linewidth=1, label="Expected by chance")
    band = np.maximum(expected - margin, 0), expected + margin
    ax.fill_between(k, *band, color=FAINT, alpha=0.5, linewidth=0, label="± 2 standard deviations")
    ax.set(xlabel="Number of clusters, k", ylabel="Fowlkes-Mallows index", ylim=(-0.02, 1.03))
    legend_above(ax)
    return ax
