"""Where a table starts, and which of its rows are comments."""

import itertools
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._runtime.arrays import Ints
from .grid import Grid, flags
from .numbers import MARKERS, NUMBERLIKE, is_number

is_year = re.compile(r"(1[89]|20)\d\d").fullmatch

Row = Sequence[str]


def _is_value(cell: str) -> bool:
    return bool(cell) and (cell in MARKERS or bool(is_number(cell)))


def _is_data(row: Row) -> bool:
    """Whether a row holds a value. Years do not count, because they often head columns."""
    return any(_is_value(cell) and not is_year(cell) for cell in row)


def comments(grid: Grid) -> Ints:
    """The numbers of the rows that start with # and hold no value, unlike a row named "#1"."""
    marked = grid.take(flags(pc.starts_with(grid.columns[0], "#")))
    has_value = np.zeros(len(marked.rows), bool)
    for cells in marked.columns[1:] if len(marked.rows) else []:
        has_value |= flags(pc.match_substring_regex(cells, NUMBERLIKE))
        has_value |= flags(pc.is_in(cells, pa.array(filter(None, MARKERS))))
    # Spaces cut any remark into cells, so a # that stands alone always begins one.
    stands_alone = flags(pc.equal(marked.columns[0], "#")) & (grid.sep == " ")
    return marked.rows[stands_alone | ~has_value]


def _refuse_other_table(above: Row, row: Row, number: int) -> None:
    """Stop at two like rows of three numbers or more. A setting has fewer, or stands alone."""
    numbers = min(sum(bool(is_number(cell)) for cell in cells) for cells in (above, row))
    if len(above) == len(row) < 2 * numbers and numbers > 2 and not row[0].startswith("#"):
        raise ValueError(
            f"Row {number} holds data, but differs in length from the rows at the end. Give the "
            "rows of the other table to --skip-row, or name the right --header."
        )


def table_start(grid: Grid, used: Ints, remarks: Ints) -> int:
    """The position of the first full row that no prose follows, or of the header above it.

    A full row has a cell for each column, and fills most of those that are `used` anywhere.
    """

    def is_wide(row: Row) -> bool:  # R leaves the first name empty
        return 2 * (1 + sum(bool(row[j]) for j in used[1:] if j < len(row))) > len(used)

    def is_prose(row: Row) -> bool:
        words = sum(bool(cell) and not _is_value(cell) for cell in row[1:])
        could_belong = grid.fits(row) or len(row) == len(grid.columns) - 1
        return not (could_belong or row[0].startswith("#")) and 2 * words > len(row) - 1

    def is_title(i: int, row: Row, below: Row) -> bool:
        if row[0].startswith("#"):
            return not _is_data(below) or grid.rows[i + 1] in remarks
        # In a narrow table a title with a comma is wide too, but a blank row sets it apart.
        apart = grid.rows[i + 1] > grid.rows[i] + 1 and not row[used[-1]]
        return is_prose(below) or (apart and not _is_data(below))

    above: Row = []
    for i, (row, below) in enumerate(itertools.pairwise(grid.lines())):
        is_sparse = not is_wide(row) and sum(bool(is_number(cell)) for cell in row) > 1
        if not grid.fits(row) or not (is_wide(row) or is_sparse) or is_title(i, row, below):
            _refuse_other_table(above, row, grid.rows[i])
            above = row
        elif not (i and _is_data(row)):
            return i
        elif above[0].startswith("#"):
            return i - (grid.fits(headings(above, grid)) and is_wide(above))
        else:  # a header can be one name short, or name few columns
            return i - (is_wide(above) or is_sparse)
    return 0


def headings(row: Row, grid: Grid) -> list[str]:
    """The cells of a header, without a # that spaces have set apart as one cell too many."""
    is_sign = grid.sep == " " and row[0] == "#" and len(row) > len(grid.columns)
    return list(row[is_sign:])
