"""Axes, colours and legends: what makes the plots look alike."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.patches import Patch

from .._runtime.arrays import Floats, Ints
from .._runtime.labels import recode
from ._names import letters_wide, plain
from ._ticks import length_in_points

# Okabe and Ito's colour-blind-safe hues, less yellow and black, and then four of Paul Tol's.
PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"),
    *("#332288", "#999933", "#882255", "#44AA99"),
)
BLUE, ORANGE, GREEN, PINK, SKY, RED = PALETTE[:6]
INK, FAINT = "#444444", "#BBBBBB"
DIVERGING = "RdBu_r"
MOST_CELLS = 600  # along one side of a shaded table

_detached = ContextVar("detached", default=False)


@contextmanager
def without_pyplot() -> Iterator[None]:
    """New figures are for saving only: they start no backend, and need no closing."""
    token = _detached.set(True)
    try:
        yield
    finally:
        _detached.reset(token)


def axes_or_new(ax: Axes | None, width: float, height: float) -> Axes:
    """`ax` without its top and right spines, or such axes on a new figure of so many inches."""
    if ax is None and _detached.get():
        ax = Figure(figsize=(width, height), layout="constrained").subplots()
    elif ax is None:
        from matplotlib import pyplot  # only now, so that passing `ax` never starts a backend

        ax = pyplot.subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def split(ax: Axes, widths: Sequence[float], heights: Sequence[float]) -> Any:
    """A grid in the place that `ax` takes, for plots of several panels."""
    if (place := ax.get_subplotspec()) is None:
        raise ValueError("This plot has several panels, so ax must come from subplots().")
    ratios = {"width_ratios": widths, "height_ratios": heights}
    return place.subgridspec(len(heights), len(widths), wspace=0.01, hspace=0.01, **ratios)


def colours(codes: Ints, neutral: str = INK) -> Floats:
    """RGBA for codes from 0. A negative code is `neutral`."""
    return to_rgba_array([*PALETTE, neutral])[np.where(codes < 0, -1, codes % len(PALETTE))]


def legend_above(ax: Axes, handles: Any = None, columns: int = 4) -> None:
    """Put the legend where it can cover no data."""
    ax.legend(
        handles=handles,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=columns,
        frameon=False,
        fontsize=9,
        handlelength=1.4,
        columnspacing=1.2,
        borderaxespad=0.2,
    )


def legend_beside(ax: Axes, handles: Sequence[Any], source: Any, side: str = "right") -> None:
    """Add a second legend, which takes its title from `source` if that is a Series with a name."""
    name = getattr(source, "name", None)
    legend = Legend(
        ax,
        handles,
        [handle.get_label() for handle in handles],
        title="Group" if name in (None, "") else plain(name, 28),
        loc="upper left" if side == "right" else "upper right",
        bbox_to_anchor=(side == "right", 1),
        alignment="left",
        frameon=False,
        fontsize=8,
        title_fontsize=9,
        handlelength=1.2,
        labelspacing=0.3,
    )
    ax.add_artist(legend).set_clip_on(False)


def cluster_patches(names: Any, sizes: Any) -> list[Patch]:
    """Name each colour and count its rows, unless there are so many that colours repeat."""
    if len(sizes) > len(PALETTE):
        return []
    titles = (name if isinstance(name, str) else f"Cluster {name}" for name in names)
    texts = [f"{plain(title, 20)} (n = {size:,})" for title, size in zip(titles, sizes)]
    return [Patch(color=colour, label=text) for colour, text in zip(PALETTE, texts)]


def cluster_legend(ax: Axes, names: Any, sizes: Any, more: Sequence[Any] = ()) -> None:
    """Put the clusters, and any `more` entries, above the axes."""
    if handles := [*cluster_patches(names, sizes), *more]:
        widest = max(letters_wide(handle.get_label()) for handle in handles)
        legend_above(ax, handles, max(int(length_in_points(ax.xaxis) / (5.2 * widest + 28)), 1))


def evenly(count: int, most: int) -> Ints:
    """All positions below `count`, or `most` of them, evenly spaced and with both ends."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def groups_of(labels: Any) -> tuple[list[Any], Ints, Ints]:
    """The distinct labels, sorted so that cluster 1 has the first colour; codes; and sizes."""
    codes, first = recode(labels)
    distinct = np.asarray(labels)[first]
    order = distinct.argsort(kind="stable")
    codes = order.argsort()[codes]
    return distinct[order].tolist(), codes, np.bincount(codes)
