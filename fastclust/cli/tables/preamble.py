"""Comments, and whatever else stands above a table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..messages import listing
from .grid import HEAD, PREAMBLE, Grid, flags
from .numbers import MARKERS, is_number

is_year = re.compile(r"(1[89]|20)\d\d").fullmatch

_SHOWN = 30  # so many columns are enough to tell data from prose


def is_wide(row: Sequence[str], used: Sequence[int]) -> bool:
    """Whether a row fills more cells than a title. R leaves the first name empty."""
    return 2 * (1 + sum(bool(row[j]) for j in used[1:])) > len(used)


def _could_be_header(row: Sequence[str]) -> bool:
    cells = [cell for cell in row[1:] if cell not in MARKERS]
    return bool(cells) and all(is_year(cell) or not is_number(cell) for cell in cells)


def without_comments(grid: Grid, header: int | None, notes: list[str]) -> Grid:
    """Drop the rows that start with #, except those that serve as the header or as data."""
    marked = flags(pc.starts_with(grid.columns[0], "#"))
    if not marked.any():
        return grid
    marked = marked & ~flags(pc.match_substring_regex(grid.columns[0], r"^# ?\d+$"))  # a name
    spaced = marked & flags(pc.match_substring_regex(grid.columns[0], r"^#($|#|\s)"))
    alone = ~np.any([flags(pc.not_equal(column, "")) for column in grid.columns[1:]], axis=0)
    drop = marked & alone
    # Whatever is above the first other row with several cells cannot be data.
    top = int(np.append(~spaced & ~alone, True).argmax())
    for i in np.flatnonzero(spaced & ~alone).tolist():
        row = grid.ragged.get(grid.rows[i]) or grid.cells(i, i + 1, _SHOWN)[0]
        is_last = i + 1 == top < len(drop)
        if grid.rows[i] == header or (is_last and _heads_table(grid, i, row)):
            if grid.sep == " " and len(row) == len(grid.columns) + 1:  # the sign is no heading
                grid = _with_row(grid, i, row[1:])
        else:
            is_data = grid.fits(i) and grid.sep != " " and any(map(is_number, row[1:]))
            drop[i] = i < top or not is_data
    # "#A1" may be a name, so such a row is only a comment if it is neither whole nor has numbers.
    for i in np.flatnonzero(marked & ~spaced & np.isin(grid.rows, list(grid.ragged))).tolist():
        if i > top and not grid.fits(i) and not any(map(is_number, grid.ragged[grid.rows[i]])):
            drop[i] = True
    drop &= grid.rows != header
    if drop.any():
        notes.append(f"Skipped as comments: row {listing(grid.rows[drop].tolist())}.")
    return grid.take(~drop)


def _with_row(grid: Grid, i: int, cells: Sequence[str]) -> Grid:
    here = pa.array(grid.rows == grid.rows[i])
    columns = [pc.if_else(here, cell, column) for cell, column in zip(cells, grid.columns)]
    ragged = {row: other for row, other in grid.ragged.items() if row != grid.rows[i]}
    return replace(grid, columns=columns, ragged=ragged)


def _heads_table(grid: Grid, i: int, row: Sequence[str]) -> bool:
    """Whether the last line of a comment holds the names of the columns."""
    if _could_be_header(grid.cells(i + 1, i + 2, _SHOWN)[0]):
        return False
    if grid.sep != " ":
        return grid.fits(i)
    return (grid.fits(i) or len(row) == len(grid.columns) + 1) and _could_be_header(row)


def _rows(grid: Grid) -> Iterator[tuple[str, ...]]:
    for start in range(0, min(len(grid.rows), PREAMBLE), HEAD):
        yield from grid.cells(start, start + HEAD, _SHOWN)


def preamble_length(grid: Grid) -> int:
    """How many rows can be passed over before the header is looked for."""
    used = range(min(len(grid.columns), _SHOWN))
    # Prose shows itself by its length. Until the first row of numbers, keep track of the first
    # full row, the last row of prose, and the first row after that which could be a header.
    first, after_prose, prose = None, None, -1
    for i, row in enumerate(_rows(grid)):
        if not grid.fits(i):
            if first == i - 1 and any(row[1:]) and all(is_number(c) for c in row[1:] if c):
                return i - 1  # a header, and then data of the wrong length
            after_prose, prose = None, i
            continue
        numbers, wide = sum(bool(is_number(cell)) for cell in row), is_wide(row, used)
        if wide and after_prose is None and _could_be_header(row):
            after_prose = i
        if numbers > 1 or (numbers and wide):
            break
        if wide and first is None:
            first = i
    else:
        return 0
    if after_prose is None and first is not None and first < prose:
        return first  # the row of the wrong length is inside the table
    if after_prose is None and prose == i - 1 >= 0:
        return prose  # perhaps a header of the wrong length, as R writes it
    return max(prose + 1, (i if after_prose is None else after_prose) - HEAD // 4)
