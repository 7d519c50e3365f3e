"""Rows as points on two axes: what the pictures of PCA and PCoA share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from .._runtime.arrays import Floats, as_count
from .._runtime.labels import for_rows
from ._canvas import INK, cluster_legend, colours, groups_of, legend_beside
from ._levels import levels_of
from ._names import as_names

_MOST_NAMED = 60
# Each marker, and the factor on its area that makes it look as large as the rest.
_SHAPES = (
    *(("o", 1.0), ("^", 1.25), ("s", 0.85), ("P", 1.4), ("D", 0.75), ("v", 1.25)),
    *(("*", 2.4), ("X", 1.4), ("<", 1.25), (">", 1.25), ("p", 1.25), ("d", 1.1)),
)
_NO_SHAPE = "$?$", 1.4


def as_components(components: Any, count: int) -> list[int]:
    """Two of `count` components, which users count from 1."""
    if np.shape(components) != (2,):
        raise ValueError(f"components must be two numbers, such as (1, 2), not {components!r}.")
    return [as_count(c, "A component", 1, count) - 1 for c in components]


def names_to_write(rows: Sequence[Any] | None) -> Sequence[Any]:
    return rows if rows and len(rows) <= _MOST_NAMED else ()


def draw_points(ax: Axes, scores: Floats, rows: Any, clusters: Any, groups: Any = None) -> None:
    """Colour shows the cluster and shape the group. Without clusters, both show the group."""
    n = len(scores)
    paint = colours(np.zeros(n, np.int64))
    if clusters is not None:
        given = as_names(for_rows(rows, clusters, "clusters"), n, "clusters")
        names, codes, sizes = groups_of(given)
        cluster_legend(ax, names, sizes)
        paint = colours(codes)
    size = float(np.clip(6000 / n, 2, 26))
    style: dict[str, Any] = {"linewidths": 0, "rasterized": n > 1000}
    if groups is None:
        ax.scatter(*scores.T, s=size, c=paint, **style)
        return
    levels = levels_of(for_rows(rows, groups, "groups"), n, "groups", len(_SHAPES))
    handles, own = [], levels.colours()
    for code, text in levels.entries():
        (marker, area), members = (*_SHAPES, _NO_SHAPE)[code], levels.codes == code
        shades = own[[code]] if clusters is None else paint[members]
        ax.scatter(*scores[members].T, s=1.4 * area * size, c=shades, marker=marker, **style)
        look: dict[str, Any] = {"marker": marker, "ms": 6 * area**0.5, "mew": 0, "ls": ""}
        colour = own[code] if clusters is None else INK
        handles.append(Line2D([], [], color=colour, label=text, **look))
    legend_beside(ax, handles, groups)


def frame_scores(ax: Axes, prefix: str, pair: list[int], shares: Floats) -> None:
    """Give both axes one scale, so that distances are true, and name them with their shares."""
    ax.margins(0.1)
    ax.set_aspect("equal", adjustable="datalim")
    for axis, component in zip((ax.xaxis, ax.yaxis), pair):
        axis.set_major_formatter("{x:g}")  # a shared exponent would sit under the legend
        axis.set_label_text(f"{prefix}{component + 1} ({shares[component]:.1%})")
