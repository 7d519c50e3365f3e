"""Sizing a heat map's panels, and drawing them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from .._canvas import axes_or_new, split
from .._names import inches_across, inches_along, name_ticks, set_fonts
from .annotations import Annotation
from .cells import Cells
from .key import Entry, draw_key, stack, stacked_height
from .sides import Side

# All lengths are in inches.
_STRIP, _ROW_TREE, _COLUMN_TREE = 0.16, 1.2, 0.8
_PADDING = 0.09  # what the constrained layout puts between two panels


def _lengths(side: Side, tree: float, notes: Sequence[Annotation]) -> list[float]:
    """The thickness of each panel that lies along this side, from the outside in."""
    return [tree] * side.has_tree + [_STRIP * len(notes)] * bool(notes)


def _titles(notes: Sequence[Annotation]) -> list[str]:
    return [note.entry.title for note in notes]


def _margin(side: Side, notes: Sequence[Annotation]) -> float:
    """The room for a side's names, in line with which stand the other side's annotations' names."""
    return max(inches_across(side.names), inches_across(["", *_titles(notes)]), 0.25)


def _draw_strips(ax: Axes, side: Side, notes: Sequence[Annotation]) -> None:
    across = Side("annotations", None, len(notes), False, None)
    across.spread_over(_STRIP * len(notes))
    colours = np.stack([note.colours for note in notes])
    lines, paper = across.edges[1:-1], ax.get_facecolor()
    if side.noun == "rows":
        Cells(ax, colours.swapaxes(0, 1), side, across)
        ax.set_xticks(across.places, _titles(notes), rotation=90)
        ax.vlines(lines, *ax.get_ylim(), colors=[paper], linewidth=1.5)
    else:
        Cells(ax, colours, across, side)
        ax.yaxis.tick_right()
        ax.set_yticks(across.places, _titles(notes))
        ax.hlines(lines, *ax.get_xlim(), colors=[paper], linewidth=1.5)
    ax.tick_params(length=0, labelsize=8)
    for label in ax.get_xticklabels() + ax.get_yticklabels():
        label.set_fontweight("bold")


def _draw_along(ax: Axes, places: list[Any], side: Side, notes: Sequence[Annotation]) -> list[Axes]:
    """Draw a side's tree and strips, which follow the cells when those are zoomed."""
    panels = [ax.figure.add_subplot(p, xticks=[], yticks=[], frame_on=False) for p in places]
    if side.has_tree:
        side.draw_tree(panels[0])
    if notes:
        _draw_strips(panels[-1], side, notes)
    limits = "ylim" if side.noun == "rows" else "xlim"

    def follow(cells: Axes) -> None:
        for panel in panels:
            panel.set(**{limits: getattr(cells, f"get_{limits}")()})

    ax.callbacks.connect(f"{limits}_changed", follow)
    return panels


def draw_panels(
    ax: Axes | None,
    rows: Side,
    columns: Side,
    row_notes: Sequence[Annotation],
    column_notes: Sequence[Annotation],
    entries: list[Entry],
) -> Axes:
    """Draw everything. The first entry of the key holds the cells and their shading."""
    left, top = _lengths(rows, _ROW_TREE, row_notes), _lengths(columns, _COLUMN_TREE, column_notes)
    right, bottom = _margin(rows, column_notes), _margin(columns, row_notes)
    width = float(np.clip(1.15 * inches_along(columns.names), 3.5, 22))
    height = max(inches_along(rows.names), 2.5)
    # The table grows a little if the key then fits in one column, and otherwise until it fits in
    # about two, up to the height of a page.
    rest, whole = sum(top) + bottom, stacked_height(entries)
    wanted = whole if whole < 1.25 * (height + rest) else min(0.6 * whole, 8)
    height = max(height, wanted - rest, *(entry.height - rest for entry in entries))
    is_new = ax is None
    if ax is None:
        tall = height + rest
        wide = sum(left) + width + right + stack(entries, tall)[1] + _PADDING * (len(left) + 2)
        ax = axes_or_new(None, wide, tall + _PADDING * (len(top) + 2))
    else:
        wide, tall = ax.bbox.size / ax.figure.dpi
        # Strips keep their thickness, so that their names fit, and the cells take what is left.
        width = max(wide - sum(left) - right - stack(entries, tall)[1], wide / 3)
        height = max(tall - rest, tall / 2)
    # A layout engine makes room for what hangs out of a panel. Otherwise the key needs its own.
    laid_out = ax.get_figure(root=True).get_layout_engine() is not None  # type: ignore[union-attr]
    key_width = 0.01 if laid_out else stack(entries, tall)[1]
    grid = split(ax, (*left, width, 0.01 if laid_out else right, key_width), (*top, height))
    i, j = len(top), len(left)
    ax.set_subplotspec(grid[i, j])
    if is_new:  # names are sized now, so the cells start at the size that the layout will give them
        corner = sum(left), bottom
        ax.set_position(
            Bbox.from_bounds(*corner, width, height).transformed(
                ax.figure.dpi_scale_trans - ax.figure.transFigure
            )
        )
        ax.set_in_layout(True)
    rows.spread_over(height)
    columns.spread_over(width)

    bar = entries[0].bar
    assert bar is not None
    image = Cells(ax, bar.values, rows, columns, cmap=bar.shading.cmap, norm=bar.shading.norm)
    ax.yaxis.tick_right()
    ax.yaxis.set_label_position("right")
    for axis, side in ((ax.yaxis, rows), (ax.xaxis, columns)):
        name_ticks(axis, side.names, side.order, side.places)
        axis.set_label_text(side.caption, size=9)
    panels = _draw_along(ax, [grid[i, c] for c in range(j)], rows, row_notes)
    panels += _draw_along(ax, [grid[r, j] for r in range(i)], columns, column_notes)
    key = ax.figure.add_subplot(grid[:, -1])
    draw_key(key, [entries[0]._replace(bar=bar._replace(shading=image)), *entries[1:]], tall)
    set_fonts([ax, *panels, key], rows.names, columns.names)
    return ax
