"""Users' names along an axis: as plain text, and never on top of each other."""

import math
import re
import unicodedata
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.legend import Legend
from matplotlib.ticker import FuncFormatter

from ._fonts import families_for
from ._ticks import NameTicks, length_in_points

MOST_NAMES = 120  # a new figure grows to hold this many
_LONGEST = 40  # characters
_PITCH = 1.25  # the room that a line of text takes, in font sizes


def plain(name: Any, longest: int = _LONGEST) -> str:
    """One line that matplotlib will not read as mathematics. A long one loses its middle."""
    text = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(name)).split())
    if len(text) > longest:
        tail = longest // 3
        text = f"{text[: longest - tail - 1]}…{text[-tail:]}"
    return text.replace("$", r"\$")


def letters_wide(text: str) -> int:
    """Chinese, Japanese and Korean characters take the room of two letters."""
    return len(text) + sum(unicodedata.east_asian_width(c) in "WF" for c in text)


def set_fonts(axes: Sequence[Axes], *ticked: Sequence[Any]) -> None:
    """Give fonts that have their characters to these axes' texts, and to the names on their ticks.

    A plot calls this once, when it is complete, so that a missing font is reported once.
    """
    texts = [text for ax in axes for text in (ax.title, *ax.texts)]
    legends = [child for ax in axes for child in ax.get_children() if isinstance(child, Legend)]
    texts += [text for legend in legends for text in (legend.get_title(), *legend.get_texts())]
    names = (names for names in ticked if not isinstance(names, range))
    if families := families_for(chain((text.get_text() for text in texts), *names)):
        for text in texts:
            text.set_fontfamily(families)
        for ax in axes:
            ax.tick_params(labelfontfamily=families)


def as_names(given: Any, count: int, what: str = "labels") -> Sequence[Any]:
    """`count` names, which are by default the positions from 0."""
    names = range(count) if given is None else list(given)
    if len(names) != count:
        raise ValueError(f"{what} has {len(names)} names, but {count} are needed.")
    return names


def inches_along(names: Sequence[Any]) -> float:
    """The length of axis that these names need."""
    return 0.18 * len(names) if len(names) <= MOST_NAMES else 7.0


def inches_across(names: Sequence[Any]) -> float:
    """About how far the longest name sticks out from its axis."""
    if len(names) > MOST_NAMES:
        return 0.0
    return 0.075 * max(letters_wide(plain(name)) for name in names)


def name_ticks(axis: Axis, names: Sequence[Any], order: Any = None, places: Any = None) -> None:
    """Write names[order[i]] at position i, or at places[i], in the largest type that fits."""
    count, points = len(names), length_in_points(axis)
    order = range(count) if order is None else order
    places = np.arange(count) if places is None else places
    size = float(np.clip(0.9 * points / (_PITCH * count), 5, 9))

    def name_at(at: float, _: Any) -> str:
        i = places.searchsorted(at - 0.5)
        return plain(names[order[i]]) if i < count and places[i] <= at + 0.5 else ""

    axis.set_major_locator(NameTicks(places, _PITCH * size))
    axis.set_major_formatter(FuncFormatter(name_at))
    axis.set_tick_params(labelsize=size, length=0)
    if axis.axis_name == "x":  # type: ignore[attr-defined]
        widest = 72 * inches_across(names) or math.inf
        axis.set_tick_params(labelrotation=0 if 1.7 * widest * count < points else 90)
