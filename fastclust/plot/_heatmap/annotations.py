"""What else is known of the rows or the columns, as strips of colour beside the cells."""

from collections.abc import Mapping
from itertools import cycle
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from ..._runtime.arrays import Floats
from ..._runtime.labels import for_rows
from .._levels import as_values, levels_of
from .._names import plain
from .key import Bar, Entry
from .shading import choose_shading, is_signed
from .sides import Side, band_means

_MOST_CODES = 10  # distinct whole numbers that are still taken for labels, such as clusters
_BAR = 0.75  # inches


class Annotation(NamedTuple):
    """RGBA for each band, and the entry of the key that explains it."""

    colours: Floats
    entry: Entry


def as_columns(given: Any, rows: Any, what: str) -> list[tuple[Any, Any]]:
    """Each annotation's name and values, in the order of the items that are named `rows`."""
    if given is None:
        return []
    if isinstance(given, Mapping) or (hasattr(given, "columns") and hasattr(given, "items")):
        named = list(given.items())
    elif hasattr(given, "columns"):
        named = [(name, given[name]) for name in given.columns]
    elif hasattr(given, "name"):
        named = [("Group" if given.name in (None, "") else given.name, given)]
    else:
        raise ValueError(
            f"{what} must be a data frame, a Series or a dict of sequences, such as "
            f"{{'Site': sites}}, not {type(given).__name__}."
        )
    return [(name, for_rows(rows, values, what)) for name, values in named]


def _as_measurements(given: Any, count: int, what: str) -> Floats | None:
    """The values as numbers, or None if they are categories."""
    values = as_values(given, count, what)
    present = [value for value in values if value is not None]
    if hasattr(getattr(given, "dtype", None), "categories") or not present:
        return None
    if not all(issubclass(t, Real) and t is not bool for t in set(map(type, present))):
        return None
    distinct = np.unique(np.array(present, float))
    if np.isinf(distinct).any():
        raise ValueError(f"{what} has an infinite value.")
    are_codes = len(distinct) <= min(_MOST_CODES, len(present) / 2) and not (distinct % 1).any()
    return None if are_codes else np.array(values, float)


class Painter:
    """Hands out colours, so that one annotation does not look like the next."""

    def __init__(self, missing_color: Any) -> None:
        self.missing_color, self.taken = missing_color, 0
        self.ramps = cycle(("Greens", "Purples", "YlOrBr", "PuRd", "GnBu"))
        self.signed_ramps = cycle(("BrBG", "PuOr_r"))

    def paint(self, columns: list[tuple[Any, Any]], side: Side, what: str) -> list[Annotation]:
        painted = []
        for name, given in columns:
            title, source = plain(name, 28), f"{what}[{name!r}]"
            if (numbers := _as_measurements(given, side.count, source)) is None:
                painted.append(self._categories(title, given, side, source))
            else:
                painted.append(self._measurements(title, numbers, side))
        return painted

    def _categories(self, title: str, given: Any, side: Side, what: str) -> Annotation:
        levels = levels_of(given, side.count, what)
        colours = levels.colours(self.missing_color, self.taken)
        self.taken += len(levels.names)
        # A band shows its middle item. Its commonest level would make a mixture look pure.
        middles = side.order[(side.bands[:-1] + side.bands[1:]) // 2]
        return Annotation(colours[levels.codes[middles]], Entry(title, levels.patches(colours)))

    def _measurements(self, title: str, numbers: Floats, side: Side) -> Annotation:
        means, signed = band_means(numbers, [side]), is_signed(numbers)
        if signed:
            cmap = colormaps[next(self.signed_ramps)]
        else:  # the palest shades would pass for a gap
            cmap = ListedColormap(colormaps[next(self.ramps)](np.linspace(0.12, 1, 256)))
        shading = choose_shading(means, signed=signed, cmap=cmap, missing_color=self.missing_color)
        return Annotation(shading.to_rgba(means), self.bar_entry(title, Bar(shading, means, _BAR)))

    def bar_entry(self, title: str, bar: Bar) -> Entry:
        """The bar, and the colour of missing values if any is shown."""
        patch = Patch(facecolor=self.missing_color, label="Missing")
        return Entry(title, [patch] if np.ma.is_masked(bar.values) else [], bar)
