"""Finding the table in a grid: its header, and the rows that are not data."""

import itertools
import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from ..messages import count, excerpt, listing
from .files import HEAD, Grid, flags
from .numbers import MARKERS, NUMBERLIKE
from .reading import Reading

_is_number = re.compile(NUMBERLIKE).match


def find_table(grid: Grid, how: Reading, notes: list[str]) -> Grid:
    """The rows of data, with `names` from the header; "" where a column has no name."""
    if how.skip_row:
        if (last := max(how.skip_row)) > len(grid.rows):
            raise ValueError(f"--skip-row {last} is past the last row, {len(grid.rows)}.")
        grid = grid.take(~np.isin(grid.rows, how.skip_row))
        notes.append(f"Skipped as asked: row {listing(sorted(how.skip_row), 20)}.")
    if grid.names is None:
        grid = _split_header(_without_blanks(grid, how), how, notes)
    if len(grid.rows) < 2:
        raise ValueError(
            f"{how.file.name} has {count(len(grid.rows), 'row')} of data; at least 2 are needed."
        )
    return grid


def _without_blanks(grid: Grid, how: Reading) -> Grid:
    filled = np.array([flags(pc.not_equal(column, "")) for column in grid.columns])
    beyond = [row for row, cells in grid.ragged.items() if any(cells)]
    if not filled.any():
        raise ValueError(f"{how.file.name} is empty.")
    width = np.flatnonzero(filled.any(axis=1))[-1] + 1
    grid = replace(grid, columns=grid.columns[:width])
    return grid.take(filled.any(axis=0) | np.isin(grid.rows, beyond))


def _split_header(grid: Grid, how: Reading, notes: list[str]) -> Grid:
    head = list(zip(*(column[:HEAD].to_pylist() for column in grid.columns)))
    width, absent = len(grid.columns), {*MARKERS, *how.na}
    if how.no_header:
        start, named = 0, False
    elif how.header is not None:
        if how.header not in grid.rows:
            raise ValueError(f"--header {how.header} names a row that is empty or skipped.")
        start, named = int(grid.rows.searchsorted(how.header)), True
    else:
        start, named = _find_header(head, grid, absent)
    if start:
        notes.append(
            f"Skipped above the header: row {listing(grid.rows[:start].tolist())} "
            f"({excerpt(next(filter(None, head[0]), ''))})."
        )
    names = [column[start].as_py() if named else "" for column in grid.columns]
    ragged = dict(grid.ragged)
    if not named:
        notes.append("The table has no header, so its first row is data (see --header).")
    elif len(ragged.get(grid.rows[start], names)) == width - 1:
        if grid.sep == "," and _could_be_split_numbers(head[start + 1 :]):
            raise ValueError(
                "The header is one name short. If commas mark decimals, separate the columns by "
                "semicolons (--sep ';'). If the first column names the rows, give it a heading."
            )
        names = ["", *ragged.pop(grid.rows[start])]
        notes.append("The header is one name short, as R writes it: it starts at column 2.")
    for row, cells in ragged.items():
        if row >= grid.rows[start] and row not in how.skip_row and any(cells):
            _check_length(row, cells, width)
    return replace(grid.take(np.arange(len(grid.rows)) >= start + named), names=names)


def _could_be_split_numbers(rows: list[tuple[str, ...]]) -> bool:
    whole = [all(cell.lstrip("-").isdecimal() for cell in column) for column in zip(*rows)]
    return any(left and right for left, right in itertools.pairwise(whole))


def _check_length(row: int, cells: list[str], width: int) -> None:
    if len(cells) < width or any(cells[width:]):
        raise ValueError(
            f"Row {row} ({excerpt(cells[0])}) has {count(len(cells), 'cell')}, but most rows have "
            f"{width}. Mend it, pass --skip-row {row}, or give the right --sep or --header."
        )


def _find_header(head: list[tuple[str, ...]], grid: Grid, absent: set[str]) -> tuple[int, bool]:
    """The table's first row, and whether it holds names."""
    columns = list(zip(*head))
    used = [j for j, column in enumerate(columns) if any(column)]
    start = next((i for i, row in enumerate(head) if _is_wide(row, used)), 0)
    # In a narrow table a title with a comma is wide too, but a blank row sets it apart.
    if start + 2 < len(head) and grid.rows[start + 1] > grid.rows[start] + 1:
        title, following = ([head[i][j] for j in used] for i in (start, start + 1))
        start += not title[-1] and all(following[1:]) and not any(map(_is_number, following))
    numeric = [j for j in used if _mostly_numbers(columns[j][start + 1 :], absent)]
    if not numeric:
        return start, True

    def split(row: tuple[str, ...]) -> tuple[list[str], list[str]]:
        cells = [row[j] for j in numeric if row[j] not in absent]
        return [c for c in cells if _is_number(c)], [c for c in cells if not _is_number(c)]

    # A full row above sparse rows of numbers is the header, however few names it has.
    start = next((max(i - 1, 0) for i in range(1, start) if len(split(head[i])[0]) > 1), start)
    (numbers, words), (numbers_below, words_below) = split(head[start]), split(head[start + 1])
    if words and len(words_below) > len(numbers_below) and len(words_below) * 2 > len(numeric):
        row = grid.rows[start + 1]
        raise ValueError(
            f"Row {row} has words such as {excerpt(words_below[0])} where numbers belong. If it "
            f"holds the column names, pass --header {row}; if units or a note, --skip-row {row}."
        )
    if not numbers or len(words) >= len(numbers):
        return start, True
    square = len(grid.rows) - start == len(numeric)
    if square and all(re.fullmatch("0[.,]?0*", r[j]) for r, j in zip(head[start:], numeric)):
        return start, False  # a distance matrix
    corner = head[start][used[0]]
    below = [row[j] for row in head[start + 1 :] for j in numeric]
    named = _are_names(numbers, below, corner, beside_words=bool(words) or numeric != used)
    if named is None or (start and not named):
        raise ValueError(
            f"Row {grid.rows[start]} ({listing([c for c in head[start] if c], 4)}) could be column "
            f"names or data. Pass --header {grid.rows[start]} or --no-header."
        )
    return start, named


def _is_wide(row: tuple[str, ...], used: list[int]) -> bool:
    """Whether a row fills more cells than a title. R leaves the first name empty."""
    return 2 * (1 + sum(bool(row[j]) for j in used[1:])) > len(used)


def _mostly_numbers(cells: tuple[str, ...], absent: set[str]) -> bool:
    numbers = [bool(_is_number(cell)) for cell in cells if cell not in absent]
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
        return all(re.fullmatch(r"(1[89]|20)\d\d", cell) for cell in cells)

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
