"""Known categories, such as sites or treatments: their order, their colours and their names."""

import re
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch

from .._runtime.arrays import Floats, Ints
from .._runtime.labels import is_missing
from ._names import plain

# Paul Tol's muted scheme, which is colour-blind-safe and unlike the clusters' first colours, and
# then colours of his other schemes. No twenty colours are distinct to every eye.
LEVEL_COLOURS = (
    *("#332288", "#DDCC77", "#CC6677", "#117733", "#88CCEE", "#882255", "#44AA99", "#999933"),
    *("#AA4499", "#EE8866", "#222222", "#FFAABB", "#4477AA", "#BBCC33", "#663333", "#CCEEFF"),
    *("#EE3377", "#225555", "#CCDDAA", "#997700"),
)
MISSING = "#999999"


class Levels(NamedTuple):
    """The categories' names, and by item its place among them, which is -1 if it has none."""

    names: list[str]
    codes: Ints

    def colours(self, missing: Any = MISSING, start: int = 0) -> Floats:
        """RGBA by code, so the last is for missing values. `start` skips colours that are taken."""
        palette = np.roll(LEVEL_COLOURS, -start)[: len(self.names)].tolist()
        return to_rgba_array([*palette, missing])

    def entries(self) -> list[tuple[int, str]]:
        """The code and the text of each line of a legend."""
        return [*enumerate(self.names), *[(-1, "Missing")] * bool((self.codes < 0).any())]

    def patches(self, colours: Floats) -> list[Patch]:
        return [Patch(facecolor=colours[code], label=text) for code, text in self.entries()]


def as_values(given: Any, count: int, what: str) -> list[Any]:
    """One plain value for each of `count` items."""
    if np.ndim(given) != 1:
        raise ValueError(f"{what} must be a sequence, with one value for each item.")
    if len(given) != count:
        raise ValueError(f"{what} has {len(given)} values, but {count} are needed.")
    return [None if value is np.ma.masked or is_missing(value) else value for value in given]


def _natural(value: Any) -> tuple[bool, Any]:
    """A key that puts numbers before text, and "Site 2" before "Site 10"."""
    if not isinstance(value, str):
        return False, value
    return True, [int(s) if i % 2 else s for i, s in enumerate(re.split(r"(\d{1,18})", value))]


def levels_of(given: Any, count: int, what: str, most: int = len(LEVEL_COLOURS)) -> Levels:
    """Sorted, or in the order of a categorical type. Beyond `most`, the rarest are pooled."""
    values = as_values(given, count, what)
    seen = dict.fromkeys(value for value in values if value is not None)
    dtype = getattr(given, "dtype", None)
    # pandas' categories and polars' Enum list their levels. polars' Categorical has no order.
    declared: Any = getattr(dtype, "categories", None)
    if hasattr(declared, "to_list"):
        distinct = [value for value in declared.to_list() if value in seen]
    else:
        distinct = sorted(seen, key=_natural)
    place = {value: code for code, value in enumerate(distinct)}
    codes = np.array([place.get(value, -1) for value in values], np.int64)
    names = [plain(value, 28) for value in distinct]
    if len(names) > most:
        kept = np.sort(np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[: most - 1])
        pooled = np.append(np.full(len(names), most - 1), -1)
        pooled[kept] = range(most - 1)
        names = [*(names[code] for code in kept), f"{len(names) - most + 1:,} others"]
        codes = pooled[codes]
    return Levels(names, codes)
