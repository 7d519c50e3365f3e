"""Sources that compute one row of distances at a time, since their items do not fit in tiles."""

from abc import abstractmethod
from typing import Any

import numpy as np

from .._runtime.arrays import Floats, Ints
from .._runtime.jit import generic, kernel
from .._runtime.simd import window
from .computed import Computed
from .views import View, read_row


@generic
def fill_row(view: View, i: int, left: int, out: Floats) -> Any:
    """Set out[c] to the distance from item i to item left + c."""


@kernel
def _fill(
    view: View, top: int, left: int, right: int, out: Floats, start: Ints, upper: bool
) -> None:
    for r in range(len(start)):
        first = max(left, (top + r + 1) * upper)
        if first < right:
            fill_row(view, top + r, first, window(out, start[r] + first, right - first))


def _read_row(view: View, item: int, column: int, items: Ints, first: int, out: Floats) -> None:
    fill_row(view, item, 0, view.row)
    for c in range(np.uint64(first), np.uint64(len(items))):
        out[c] = view.row[np.uint64(items[c])]


def row_wise[T](view: type[T]) -> type[T]:
    """Let the matrix engine read this class of view, which must have a scratch `row`."""
    read_row.register(view, _read_row)
    return view


class RowWise(Computed):
    """A view holds scratch, so each call makes a new one, and threads do not share them."""

    @abstractmethod
    def view_for(self, width: int, pairs: bool) -> View:
        """A view with the scratch for this many distances of one row, and maybe for `distance`."""

    @property
    def view(self) -> View:
        return self.view_for(self.n, True)

    @property
    def pair_view(self) -> View:
        return self.view_for(0, True)

    def fill(self, top: int, left: int, right: int, out: Floats, start: Ints, upper: bool) -> None:
        _fill(self.view_for(right - left, False), top, left, right, out, start, upper)
