"""The key: legends and colour bars of fixed size, stacked in as many columns as they need."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.legend import Legend
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, StrMethodFormatter
from matplotlib.transforms import ScaledTranslation

from .._names import inches_across

# All lengths are in inches.
_LINE, _BETWEEN, _SWATCH, _MARGIN = 0.155, 0.12, 0.13, 0.08


class Bar(NamedTuple):
    """A colour bar, which ends in an arrow where some of `values` lie beyond it."""

    shading: ScalarMappable
    values: Any
    length: float

    def draw(self, key: Axes, x: float, y: float, inches: Any) -> None:
        norm, values = self.shading.norm, self.values.compressed()
        beyond = (values < norm.vmin).any() + 2 * (values > norm.vmax).any()
        place = x, y - self.length + 0.08, _SWATCH, self.length - 0.14  # end labels need room
        bar = key.figure.colorbar(
            self.shading,
            cax=key.inset_axes(place, transform=inches),
            extend=("neither", "min", "max", "both")[beyond],
        )
        bar.ax.set_yscale("linear")
        bar.set_ticks(MaxNLocator(round(4.5 * self.length), steps=[1, 2, 5, 10]))  # type: ignore[arg-type]
        bar.formatter = StrMethodFormatter("{x:g}")  # a shared exponent would cover the title
        bar.ax.tick_params(labelsize=8, length=2, width=0.5, pad=2)
        bar.outline.set_linewidth(0)  # type: ignore[operator]


class Entry(NamedTuple):
    """A title, over a colour bar, or named colours, or both."""

    title: str
    patches: Sequence[Patch] = ()
    bar: Bar | None = None

    @property
    def height(self) -> float:
        return _LINE * (1 + len(self.patches)) + (self.bar.length if self.bar else 0)

    @property
    def width(self) -> float:
        labels = [patch.get_label() for patch in self.patches] + ["-1.5e-09"] * bool(self.bar)
        return max(1.05 * inches_across([self.title]), inches_across(labels) + 0.2)

    def draw(self, key: Axes, x: float, y: float, inches: Any) -> None:
        key.text(x, y, self.title, transform=inches, size=8, weight="bold", va="top")
        y -= _LINE
        if self.bar:
            self.bar.draw(key, x, y, inches)
            y -= self.bar.length
        if self.patches:
            legend = Legend(
                key,
                self.patches,
                [patch.get_label() for patch in self.patches],
                loc="upper left",
                bbox_to_anchor=(x, y),
                bbox_transform=inches,
                frameon=False,
                fontsize=8,
                borderpad=0,
                borderaxespad=0.1,
                handlelength=72 * _SWATCH / 8,
                handleheight=1,
                handletextpad=0.5,
                labelspacing=0.25,
            )
            key.add_artist(legend).set_clip_on(False)


def stacked_height(entries: Sequence[Entry]) -> float:
    """The height of all the entries in one column."""
    return sum(entry.height + _BETWEEN for entry in entries)


def stack(entries: Sequence[Entry], height: float) -> tuple[list[tuple[float, float]], float]:
    """Each entry's top left corner in a key of this height, and the key's width."""
    corners, x, used, right = [], _MARGIN, 0.0, 0.0
    for entry in entries:
        if used and used + entry.height > height:
            x, used = right + _BETWEEN, 0.0
        corners.append((x, -used))
        used, right = used + entry.height + _BETWEEN, max(right, x + entry.width)
    return corners, right


def draw_key(key: Axes, entries: Sequence[Entry], height: float) -> None:
    """Hang the entries from the top left corner of `key`."""
    key.set_axis_off()
    inches = key.figure.dpi_scale_trans + ScaledTranslation(0, 1, key.transAxes)  # type: ignore[arg-type]
    for entry, (x, y) in zip(entries, stack(entries, height)[0]):
        entry.draw(key, x, y, inches)
