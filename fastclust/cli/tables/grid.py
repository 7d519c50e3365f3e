"""The cells of a file, before anything is known about them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from ..._runtime.arrays import Ints

HEAD = 60  # the rows in which the header is looked for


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
    levels: dict[str, list[str]] = field(default_factory=dict)  # of the ordered ones, by name
    vectors: tuple[str, ...] = ()  # the columns that were spread over several, as name[0], ...

    @property
    def has_header(self) -> bool:
        return any(self.names or [])

    def take(self, keep: Any) -> Grid:
        if keep.all():
            return self
        mask = pa.array(keep)
        return replace(self, columns=[c.filter(mask) for c in self.columns], rows=self.rows[keep])

    def cells(self, start: int, stop: int) -> list[tuple[str, ...]]:
        return list(zip(*(column[start:stop].to_pylist() for column in self.columns)))

    def lines(self, start: int = 0) -> Iterator[Sequence[str]]:
        """Each row at the length that it has in the file. Few rows are converted at a time."""
        while start < len(self.rows):
            stop = start + min(start + 2, HEAD)
            for row, cells in zip(self.rows[start:stop].tolist(), self.cells(start, stop)):
                yield self.ragged.get(row, cells)
            start = stop

    def fits(self, line: Sequence[str]) -> bool:
        """Whether a line has a cell for each column, and nothing beyond."""
        return len(line) >= len(self.columns) and not any(line[len(self.columns) :])


def flags(array: Any) -> Any:
    """An Arrow array of booleans as a NumPy one."""
    return array.to_numpy(zero_copy_only=False)


def text_columns(rows: list[list[str]], width: int) -> list[Any]:
    return [
        pa.array([row[j] if j < len(row) else "" for row in rows], pa.string())
        for j in range(width)
    ]
