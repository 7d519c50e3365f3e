"""Choosing the colour map and its limits."""

import math
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, TwoSlopeNorm, is_color_like

from ..._runtime.arrays import Floats
from .._canvas import DIVERGING

# The middle of cividis is grey, and would pass for a missing cell.
_SEQUENTIAL = "viridis"
_MOST_DEVIATIONS = 3.0


def is_signed(values: Floats) -> bool:
    return bool(np.nanmin(values) < 0 < np.nanmax(values))


def _half_range(deviations: Floats, standardised: bool) -> float:
    """How far the colours reach. A few extreme cells would otherwise leave all the others white."""
    sizes = np.abs(deviations[deviations != 0])
    if not len(sizes):
        return 1.0
    usual = _MOST_DEVIATIONS if standardised else 2 * np.quantile(sizes, 0.98, method="lower")
    return float(min(sizes.max(), usual))


def _around(center: float, half_range: float, vmin: float | None, vmax: float | None) -> Normalize:
    """A limit that is not given mirrors the other one."""
    if vmin is None:
        vmin = center - (half_range if vmax is None else vmax - center)
    vmax = 2 * center - vmin if vmax is None else vmax
    even = math.isclose(center - vmin, vmax - center)
    return Normalize(vmin, vmax) if even else TwoSlopeNorm(center, vmin, vmax)


def _between(shown: Floats, vmin: float | None, vmax: float | None) -> Normalize:
    low = float(shown.min()) if vmin is None else vmin
    high = float(shown.max()) if vmax is None else vmax
    if low >= high:  # a constant table, or one limit that lies beyond every value
        room = max(abs(low), abs(high)) or 1.0
        low, high = (low, low + room) if vmax is None else (high - room, high)
    return Normalize(low, high)


def check_colours(missing_color: Any, **limits: float | None) -> None:
    """The limits come in the order in which they must rise."""
    if not is_color_like(missing_color):
        raise ValueError(f"missing_color must be a colour, not {missing_color!r}.")
    given = [(name, value) for name, value in limits.items() if value is not None]
    for name, value in given:
        if not (isinstance(value, Real) and math.isfinite(value)):
            raise ValueError(f"{name} must be a finite number, not {value!r}.")
    for (lower, a), (upper, b) in pairwise(given):
        if a >= b:
            raise ValueError(f"{lower} must be less than {upper}, but they are {a:g} and {b:g}.")


def choose_shading(
    cells: Any,
    *,
    signed: bool,
    standardised: bool = False,
    cmap: Any = None,
    center: float | None = None,
    vmin: float | None = None,
    vmax: float | None = None,
    missing_color: Any,
) -> ScalarMappable:
    """Signed values are centred on 0, unless the limits leave 0 out."""
    shown = cells.compressed() if cells.count() else np.zeros(1)
    if center is None and signed and (vmin is None or vmin < 0) and (vmax is None or vmax > 0):
        center = 0.0
    if center is None:
        norm = _between(shown, vmin, vmax)
    else:
        norm = _around(center, _half_range(shown - center, standardised), vmin, vmax)
    if cmap is None:
        cmap = _SEQUENTIAL if center is None else DIVERGING
    return ScalarMappable(norm, colormaps.get_cmap(cmap).with_extremes(bad=missing_color))
