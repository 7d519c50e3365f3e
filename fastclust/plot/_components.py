"""Pictures of a principal component analysis."""

from collections.abc import Collection
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from .._pca.components import PCA, Rule
from ._callouts import Callouts
from ._canvas import BLUE, FAINT, GREEN, INK, ORANGE, PINK, RED, axes_or_new, legend_above
from ._names import as_names, set_fonts
from ._scores import as_components, draw_points, frame_scores, names_to_write

_MOST_BARS = 30
_MOST_ARROWS = 15


def scree(fit: PCA, *, threshold: float = 0.8, ax: Axes | None = None) -> Axes:
    """Draw each component's share of the variance, and mark how many each rule keeps.

    Parameters
    ----------
    fit : PCA
        What `pca` returned. Kaiser's rule is marked only if the variables were standardised.
    threshold : float
        The share that the variance rule must exceed.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the bars, on which component i lies at position i, from 1.

    Examples
    --------
    >>> import fastclust as fc
    >>> from matplotlib import pyplot
    >>> X = [[0, 1], [1, 0], [1, 1], [8, 9], [9, 8], [9, 9]]
    >>> ax = scree(fc.pca(X), threshold=0.9)
    >>> ax.get_legend().get_texts()[1].get_text()
    'Over 90% in all: keep 1'
    >>> pyplot.close(ax.figure)
    """
    rules: dict[Rule, tuple[str, str, str]] = {
        "variance": (f"Over {100 * threshold:g}% in all", ORANGE, "v"),
        "mean": ("Above the mean", GREEN, "s"),
        "kaiser": ("Kaiser", PINK, "D"),
        "elbow": ("Elbow", RED, "o"),
    }
    if fit.scale is None:
        del rules["kaiser"]
    kept = {rule: fit.choose(rule, threshold) for rule in rules}
    variances = (fit.all_sdev / fit.all_sdev[0]) ** 2
    shares = (variances / variances.sum())[: max(_MOST_BARS, *kept.values())]
    x = np.arange(1, len(shares) + 1)

    ax = axes_or_new(ax, 7.5, 4.2)
    ax.bar(x, shares, color=BLUE, width=0.7)
    ax.plot(x, shares.cumsum(), ".-", color=INK, linewidth=1, label="Cumulative")
    ax.axhline(threshold, color=ORANGE, linestyle="--", linewidth=1)
    ax.axhline(1 / len(fit.center), color=GREEN, linestyle=":", linewidth=1.2)
    for level, (rule, (name, colour, marker)) in enumerate(rules.items()):
        ax.vlines(kept[rule], 0, top := 1.06 + 0.06 * level, color=FAINT, linewidth=0.8, zorder=0)
        ax.plot(kept[rule], top, marker, color=colour, label=f"{name}: keep {kept[rule]}")
    ax.set(xlabel="Component", ylabel="Share of the variance", xlim=(0.4, len(x) + 0.6))
    ax.set(ylim=(0, 1.3), yticks=np.linspace(0, 1, 6))
    ax.xaxis.set_major_locator(MaxNLocator(16, integer=True, min_n_ticks=1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    legend_above(ax, columns=3)
    return ax


def biplot(
    fit: PCA,
    clusters: Collection[object] | None = None,
    *,
    components: tuple[int, int] = (1, 2),
    ax: Axes | None = None,
) -> Axes:
    """Draw the rows' scores on two components, and the variables' loadings as arrows.

    The 15 longest arrows are drawn, all stretched by one factor. Up to 60 rows of a data frame are
    named, where there is room.

    Parameters
    ----------
    fit : PCA
        What `pca` returned.
    clusters : sequence, optional
        A label for each row, shown by colour.
    components : (int, int)
        Which two to draw, counted from 1.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the scores, which have the same scale in both directions.

    Examples
    --------
    >>> import fastclust as fc
    >>> from matplotlib import pyplot
    >>> X = [[0, 1], [1, 0], [1, 1], [8, 9], [9, 8], [9, 9]]
    >>> ax = biplot(fc.pca(X), clusters=[1, 1, 1, 2, 2, 2])
    >>> ax.get_xlabel()
    'PC1 (99.0%)'
    >>> pyplot.close(ax.figure)
    """
    if len(fit.sdev) < 2:
        raise ValueError("A biplot needs two components, but the PCA has only one.")
    pair = as_components(components, len(fit.sdev))
    scores, loadings = fit.scores[:, pair], fit.loadings[:, pair]
    variables = as_names(fit.column_names, len(loadings))
    lengths = np.hypot(*loadings.T)
    longest = np.argsort(-lengths, kind="stable")[:_MOST_ARROWS]
    tips = loadings[longest] * (0.75 * np.hypot(*scores.T).max() / lengths.max())

    ax = axes_or_new(ax, 8.5, 7)
    draw_points(ax, scores, fit.row_names, clusters)
    origin = np.zeros(len(tips))
    arrow: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1, "headwidth": 5}
    ax.quiver(origin, origin, *tips.T, color=INK, width=0.002, alpha=0.45, **arrow)

    rows = names_to_write(fit.row_names)
    points = np.concatenate((tips, scores[: len(rows)]))
    callouts = Callouts(ax, points, [*(variables[i] for i in longest), *rows], points, points)
    for text in callouts.texts[: len(tips)]:
        text.set(fontweight="bold", color="black")
    ax.update_datalim(tips)
    frame_scores(ax, "PC", pair, fit.explained_ratio)
    set_fonts([ax])
    return ax
