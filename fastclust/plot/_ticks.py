"""Showing only as many ticks as there is room to label."""

import math
from typing import Any

from matplotlib.ticker import FixedLocator, Locator

from .._runtime.arrays import Floats


def length_in_points(axis: Any) -> float:
    box = axis.axes.bbox
    return (box.width if axis.axis_name == "x" else box.height) * 72 / axis.figure.dpi


class _Thinned(Locator):
    """Evenly spaced ticks from among `locs`, whose labels each take `pitch` points of the axis.

    Matplotlib asks at every draw, so the ticks follow the layout, and return on zooming in.
    """

    locs: Any
    pitch: float

    def step(self, in_view: int, span: float, points: float) -> int | None:
        """How many positions there are from one tick to the next, or None for no ticks."""
        raise NotImplementedError

    def __call__(self) -> Any:
        assert self.axis is not None
        low, high = sorted(self.axis.get_view_interval())
        first, end = self.locs.searchsorted(low), self.locs.searchsorted(high, side="right")
        step = self.step(end - first, high - low, length_in_points(self.axis))
        return [] if step is None else self.locs[first:end:step]


class NameTicks(_Thinned):
    """At every first, second or third place. A scattering of names would say nothing."""

    def __init__(self, places: Floats, pitch: float) -> None:
        self.locs, self.pitch = places, pitch

    def step(self, in_view: int, span: float, points: float) -> int | None:
        step = math.ceil(self.pitch * span / max(points, 1))
        return step if step <= 3 else None


class LeafTicks(_Thinned, FixedLocator):
    """As many as fit, however few. Being a FixedLocator lets callers set a label for each leaf."""

    def __init__(self, positions: Floats, pitch: float) -> None:
        super().__init__(positions.tolist())
        self.pitch = pitch

    def step(self, in_view: int, span: float, points: float) -> int:
        return max(math.ceil(in_view / max(points // self.pitch, 1)), 1)
