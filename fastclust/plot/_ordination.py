"""The picture of principal coordinates."""

from collections.abc import Collection

from matplotlib.axes import Axes

from .._pca.coordinates import PCoA
from ._callouts import Callouts
from ._canvas import INK, axes_or_new
from ._names import set_fonts
from ._scores import as_components, draw_points, frame_scores, names_to_write


def ordination(
    fit: PCoA,
    clusters: Collection[object] | None = None,
    *,
    groups: Collection[object] | None = None,
    components: tuple[int, int] = (1, 2),
    ax: Axes | None = None,
) -> Axes:
    """Draw the items on two principal coordinates.

    Up to 60 rows of a data frame are named, where there is room. If an eigenvalue is negative, a
    note under the axes gives the most negative one as a share of the first.

    Parameters
    ----------
    fit : PCoA
        What `pcoa` returned.
    clusters : sequence, optional
        A label for each item, shown by colour.
    groups : sequence, optional
        A known label for each item, shown by shape, and by colour too if there are no `clusters`.
        Beyond 12 groups, the rarest share one shape.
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
    >>> ax = ordination(fc.pcoa(X), [1, 1, 1, 2, 2, 2], groups=list("aabbcc"))
    >>> ax.get_xlabel()
    'PCo1 (99.0%)'
    >>> pyplot.close(ax.figure)
    """
    if not isinstance(fit, PCoA):
        raise ValueError("fit must be what pcoa returns. For a PCA, use plot.biplot.")
    if len(fit.eigenvalues) < 2:
        raise ValueError("An ordination needs two components, but the PCoA has only one.")
    pair = as_components(components, len(fit.eigenvalues))
    scores = fit.scores[:, pair]

    ax = axes_or_new(ax, 7.5 if groups is None else 8.5, 6.5)
    draw_points(ax, scores, fit.row_names, clusters, groups)
    if rows := names_to_write(fit.row_names):
        Callouts(ax, scores, rows, scores, scores)
    frame_scores(ax, "PCo", pair, fit.explained_ratio)
    if fit.least_eigenvalue < 0:
        share = -100 * fit.least_eigenvalue / fit.eigenvalues[0]
        ax.annotate(
            "Not Euclidean: the most negative "
            f"eigenvalue is {float(f'{share:.3g}'):g}% of the first in size.",
            (0.5, 0),
            (0, -4),
            xycoords=ax.xaxis.label,
            textcoords="offset points",
            ha="center",
            va="top",
            size=8,
            color=INK,
        )
    set_fonts([ax])
    return ax
