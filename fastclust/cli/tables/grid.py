"""The cells of a file, before anything is known about them."""

from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from ..._runtime.arrays import Ints

HEAD = 60  # the rows in which the header is looked for
PREAMBLE = 2000  # the most rows, comments aside, that are searched for the start of a table


@dataclass(frozen=True)
class Grid:
    """Arrow columns: trimmed text with "" for an empty cell or, from a binary file, any type."""

    columns: list[Any]
    rows: Ints  # each row's number in the file, from 1
    names: list[str] | None = None  # None until the header is known
    sep: str | None = None  # None unless the file is text
    ragged: dict[int, list[str]] = field(default_factory=dict)  # rows of unusual length, by number
    index: tuple[int, ...] = ()  # the columns that the file itself calls row names
    categories: tuple[int, ...] = ()  # and those that it calls categories

    def take(self, keep: Any) -> "Grid":
        if keep.all():
            return self
        mask = pa.array(keep)
        return replace(self, columns=[c.filter(mask) for c in self.columns], rows=self.rows[keep])

    def cells(self, start: int, stop: int, width: int | None = None) -> list[tuple[str, ...]]:
        return list(zip(*(column[start:stop].to_pylist() for column in self.columns[:width])))

    def fits(self, i: int) -> bool:
        """Whether the row at position i has a cell for each column, and nothing beyond."""
        cells, width = self.ragged.get(self.rows[i]), len(self.columns)
        return cells is None or (len(cells) >= width and not any(cells[width:]))


def flags(array: Any) -> Any:
    """An Arrow array of booleans as a NumPy one."""
    return array.to_numpy(zero_copy_only=False)


def text_columns(rows: list[list[str]], width: int) -> list[Any]:
    return [
        pa.array([row[j] if j < len(row) else "" for row in rows], pa.string())
        for j in range(width)
    ]
