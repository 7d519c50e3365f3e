"""The known groups: a column of the file, or a row if the table is to be transposed."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .grid import Grid, flags
from .layout import check_length
from .mixed import as_category
from .numbers import Column, is_readable
from .reading import Reading


def as_groups(column: Column, how: Reading, notes: list[str]) -> Any:
    """Each cell's text, or None where it is missing."""
    coded, coding = as_category(column, how, None)
    if np.isnan(coded.values).all():
        raise ValueError(f"--groups: {column.name} is empty.")
    notes.append(f"The known groups are in {column.name}, which is not clustered.")
    return np.array([*coding.levels, None], object)[np.nan_to_num(coded.values, nan=-1).astype(int)]


def take_group_row(grid: Grid, name: str) -> tuple[Grid, list[str]]:
    """The grid without the row of that name, and the row's cells.

    It is taken out before the header is looked for, since it would pass for a second header.
    """
    found = np.zeros(len(grid.rows), bool)
    for cells in filter(is_readable, grid.columns):
        text = pc.utf8_lower(cells.cast(pa.string()).fill_null(""))
        if (found := flags(pc.equal(text, name.lower()))).any():
            break
    if found.sum() != 1:
        raise ValueError(
            "With --transpose, --groups names the row that holds each column's group, but "
            f'{"several rows are" if found.any() else "no row is"} called "{name}".'
        )
    at = int(found.argmax())
    if (row := int(grid.rows[at])) in grid.ragged:
        check_length(grid, row, grid.ragged[row])
    cells = [column[at].as_py() for column in grid.columns]
    return grid.take(~found), ["" if cell is None else str(cell) for cell in cells]
