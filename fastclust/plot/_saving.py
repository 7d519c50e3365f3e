"""Turning a plot into the bytes of a file, with no backend and no figure left open."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib import style

from ._canvas import without_pyplot
from ._fonts import MissingFontWarning
from ._heatmap.cells import Cells

# Text stays text, so the browser supplies any script's letters. The salt avoids random ids.
_SVG_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "fastclust", "text.hinting": "no_hinting"}
_MOST_SHAPES = 400  # a collection with more is smaller as pixels
_CSS_PIXELS = 96  # to the inch


def to_bytes(draw: Callable[[], Any], file_format: str) -> bytes:
    """The figure of the axes that `draw` returns, in the user's own matplotlib style."""
    with without_pyplot():
        draw().figure.savefig(buffer := io.BytesIO(), format=file_format, dpi=150)
    return buffer.getvalue()


def to_svg(draw: Callable[[], Any]) -> tuple[bytes, int, int]:
    """The figure for a web page, the same bytes each time, and its width and height in pixels."""
    with style.context(["default", _SVG_STYLE]), without_pyplot(), warnings.catch_warnings():
        warnings.simplefilter("ignore", MissingFontWarning)
        figure = draw().figure
        for ax in figure.axes:
            for collection in ax.collections:
                if len(collection.get_paths()) > _MOST_SHAPES:
                    collection.set_rasterized(True)
            for image in ax.images:
                if isinstance(image, Cells):
                    image.most_vectors = _MOST_SHAPES
        _fix_layout(figure)
        figure.savefig(buffer := io.BytesIO(), format="svg", dpi=144, metadata={"Date": None})
    width, height = (_CSS_PIXELS * figure.get_size_inches()).round().astype(int).tolist()
    return buffer.getvalue(), width, height


def _fix_layout(figure: Any) -> None:
    """Lay the figure out once, which spares savefig a trial drawing, and make that repeatable.

    The solver behind the constrained layout orders its variables by their addresses in memory, so
    the last bits of a position vary from call to call. An SVG names each clipping box by a hash of
    all its bits, so they are rounded away.
    """
    figure.get_layout_engine().execute(figure)
    figure.set_layout_engine(None)
    for ax in figure.axes:
        ax.set_position(_rounded(ax.get_position(original=True).bounds))
        if ax.get_adjustable() == "datalim":  # these limits were fitted to the unrounded position
            ax.set_xlim(_rounded(ax.get_xlim()), auto=None)
            ax.set_ylim(_rounded(ax.get_ylim()), auto=None)


def _rounded(values: tuple[float, ...]) -> list[float]:
    """Keep 20 bits. Margins are often short decimals, which decimal rounding could find tied."""
    fractions, exponents = np.frexp(values)
    return np.ldexp(np.rint(np.ldexp(fractions, 20)), exponents - 20).tolist()
