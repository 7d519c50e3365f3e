"""Finding the table in a grid: its header, and the rows that are not data."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from ..messages import Omission, count, excerpt, listing
from .grid import HEAD, Grid, flags
from .numbers import MARKERS, is_error, is_number
from .preamble import comments, headings, is_year, table_start
from .reading import Reading
from .triangles import unfold


def find_table(grid: Grid, how: Reading, notes: list[str], pairwise: bool) -> Grid:
    """The rows of data, with `names` from the header; "" where a column has no name.

    `pairwise` says that the file is known to compare items with each other.
    """
    if how.skip_row:
        if (last := max(how.skip_row)) > (end := grid.rows.max(initial=0)):
            raise ValueError(f"--skip-row {last} is past the last row, {end}.")
        grid = grid.take(~np.isin(grid.rows, how.skip_row))
        notes.append(Omission(f"Skipped as asked: row {listing(sorted(how.skip_row), 20)}."))
    if grid.names is None:
        grid = _from_cells(grid, how, notes, pairwise)
    if len(grid.rows) < 2:
        raise ValueError(
            f"{how.file.name} has {count(len(grid.rows), 'row')} of data; at least 2 are needed."
        )
    return grid


def _from_cells(grid: Grid, how: Reading, notes: list[str], pairwise: bool) -> Grid:
    filled = np.array([flags(pc.not_equal(column, "")) for column in grid.columns])
    beyond = [row for row, cells in grid.ragged.items() if any(cells)]
    if not len(used := np.flatnonzero(filled.any(axis=1))):
        raise ValueError(f"{how.file.name} is empty.")
    grid = replace(grid, columns=grid.columns[: used[-1] + 1])
    grid = grid.take(filled.any(axis=0) | np.isin(grid.rows, beyond))
    remarks = comments(grid)
    plain = grid.take(~np.isin(grid.rows, remarks))
    if not len(plain.rows):
        raise ValueError(f"{how.file.name} holds only comments.")
    matrix = None if how.observations or how.header else unfold(plain, pairwise)
    first = plain.rows[0]
    if not (matrix or how.no_header):
        first = how.header or grid.rows[table_start(grid, used, remarks)]
    if len(remarks := remarks[remarks != first]):  # a header may start with # too
        notes.append(Omission(f"Skipped as comments: row {listing(remarks.tolist())}."))
    grid = grid.take(~np.isin(grid.rows, remarks))
    return matrix or _split_header(grid, first, how, notes, pairwise)


def _split_header(grid: Grid, first: int, how: Reading, notes: list[str], pairwise: bool) -> Grid:
    if first not in grid.rows:
        raise ValueError(f"--header {first} names a row that is empty or skipped.")
    start = int(grid.rows.searchsorted(first))
    if start:
        notes.append(
            Omission(
                f"Skipped above the header: row {listing(grid.rows[:start].tolist())} "
                f"({excerpt(next(filter(None, grid.cells(0, 1)[0]), ''))})."
            )
        )
    grid = grid.take(grid.rows >= first)
    named = not how.no_header and (bool(how.header) or _has_header(grid, how, pairwise, start > 0))
    names, width = [""] * len(grid.columns), len(grid.columns)
    if named:
        names = headings(next(grid.lines()), grid)
        grid = grid.take(grid.rows > first)
    else:
        notes.append("The table has no header, so its first row is data (see --header).")
    if len(names) == width - 1:
        _check_short_header(grid)
        names = ["", *names]
        notes.append("The header is one name short, as R writes it: it starts at column 2.")
    check_length(grid, first, names)
    for row in grid.rows[np.isin(grid.rows, list(grid.ragged))].tolist():
        check_length(grid, row, grid.ragged[row])
    return replace(grid, names=names[:width])


def _check_short_header(grid: Grid) -> None:
    """Stop if the rows are longer than the header only because a cell was split in two."""
    rows = grid.cells(0, HEAD)
    if grid.sep == "," and _could_be_split_numbers(rows):
        raise ValueError(
            "The header is one name short. If commas mark decimals, separate the columns by "
            "semicolons (--sep ';'). If the first column names the rows, give it a heading."
        )
    if grid.sep == " " and len({row[0] for row in rows}) < len(rows):  # R's names never repeat
        raise ValueError(
            "The header is one name short. If the names of the rows hold spaces, put them in "
            "quotation marks. Otherwise give the first column a heading."
        )


def _could_be_split_numbers(rows: list[tuple[str, ...]]) -> bool:
    whole = [all(cell.lstrip("-").isdecimal() for cell in column) for column in zip(*rows)]
    return any(left and right for left, right in itertools.pairwise(whole))


def check_length(grid: Grid, row: int, cells: Sequence[str]) -> None:
    if not grid.fits(cells):
        raise ValueError(
            f"Row {row} ({excerpt(cells[0])}) has {count(len(cells), 'cell')}, but most rows have "
            f"{len(grid.columns)}. Mend it, pass --skip-row {row}, or give the right --sep or "
            "--header."
        )


def _has_header(grid: Grid, how: Reading, pairwise: bool, titled: bool) -> bool:
    """Whether the first row holds names. `titled` says that other rows stood above it."""
    head = grid.cells(0, HEAD)
    errors = (cell for row in head for cell in row if "#" in cell and is_error(cell))
    absent = {*MARKERS, *how.na, *errors}
    columns = list(zip(*head))
    used = [j for j, column in enumerate(columns) if any(column)]
    numeric = [j for j in used if _mostly_numbers(columns[j][1:], absent)]
    if not numeric:
        return True

    def split(row: tuple[str, ...]) -> tuple[list[str], list[str]]:
        cells = [row[j] for j in numeric if row[j] not in absent]
        return [c for c in cells if is_number(c)], [c for c in cells if not is_number(c)]

    (numbers, words), (numbers_below, words_below) = split(head[0]), split(head[1])
    if words and len(words_below) > len(numbers_below) and len(words_below) * 2 > len(numeric):
        row = grid.rows[1]
        raise ValueError(
            f"Row {row} has words such as {excerpt(words_below[0])} where numbers belong. If it "
            f"holds the column names, pass --header {row}; if units or a note, --skip-row {row}."
        )
    if not numbers or len(words) >= len(numbers):
        return True
    named = _matrix_has_header(head, len(grid.rows), numeric, pairwise)
    if named is not None:
        return named
    if _begins_with_pair(grid, used, pairwise):
        return False
    corner = head[0][used[0]]
    below = [row[j] for row in head[1:] for j in numeric]
    named = _are_names(numbers, below, corner, beside_words=bool(words) or numeric != used)
    if named is None or (titled and not named):
        raise ValueError(
            f"Row {grid.rows[0]} ({listing([c for c in head[0] if c], 4)}) could be column "
            f"names or data. Pass --header {grid.rows[0]} or --no-header."
        )
    return named


def _matrix_has_header(
    head: list[tuple[str, ...]], n: int, numeric: list[int], pairwise: bool
) -> bool | None:
    """Whether the first of n rows holds the names of a square matrix; None if there is none."""
    if len(numeric) - n not in (0, 1):  # the names of the rows may be numbers too
        return None
    diagonal = [row[j] for row, j in zip(head, numeric[-n:])]
    mirrored = all(head[0][j] == row[numeric[-n]] for row, j in zip(head, numeric[-n:]))
    constant = n > 2 and len(set(diagonal)) == 1 and (pairwise or mirrored)
    if constant or all(re.fullmatch("0[.,]?0*", cell) for cell in diagonal):
        return False
    across, down = [head[0][j] for j in numeric], [row[numeric[0]] for row in head]
    return True if not is_number(down[0]) and across[: len(down)] == down else None


def _begins_with_pair(grid: Grid, used: list[int], pairwise: bool) -> bool:
    """Whether a row starts with two items that come again below it, which headings do not."""
    keys = [grid.columns[j] for j in used[:2]]
    items = [column[0].as_py() for column in keys]
    if len(used) < 3 or not all(items) or (all(map(is_number, items)) and not pairwise):
        return False
    return all(any(pc.index(column[1:], item).as_py() >= 0 for column in keys) for item in items)


def _mostly_numbers(cells: tuple[str, ...], absent: set[str]) -> bool:
    numbers = [bool(is_number(cell)) for cell in cells if cell not in absent]
    return any(numbers) and 2 * sum(numbers) >= len(numbers)


def _are_names(
    numbers: list[str], below: list[str], corner: str, beside_words: bool
) -> bool | None:
    """Whether a first row of numbers is a header; None if it could be either."""
    whole = all(cell.isdecimal() for cell in numbers) and len(set(numbers)) == len(numbers)
    ordered = whole and [*map(int, numbers)] in (
        sorted(map(int, numbers)),
        sorted(map(int, numbers), reverse=True),
    )

    def years(cells: list[str]) -> bool:
        return all(map(is_year, cells))

    if ordered and len(numbers) > 1 and years(numbers) and not years(below[: len(numbers)]):
        return True
    if not corner and (beside_words or ordered):
        return True
    if beside_words or ordered or (whole and not all(c.lstrip("-").isdecimal() for c in below)):
        return None
    # Wavelengths and times rise across many columns, which measurements rarely do.
    if len(numbers) >= 8 and all(re.fullmatch(r"[\d]+[.,]?\d*", cell) for cell in numbers):
        steps = np.diff([float(cell.replace(",", ".")) for cell in numbers])
        if (steps > 0).all() or (steps < 0).all():
            return None
    return False
