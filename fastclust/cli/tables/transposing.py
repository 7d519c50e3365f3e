"""Making the file's columns the rows to cluster."""

import numpy as np
import pyarrow as pa

from ..messages import listing
from .data import Data
from .groups import as_groups
from .headings import is_class_row
from .mixed import NUMBER
from .numbers import parse
from .reading import Reading
from .roles import LISTED, left_out
from .sheet import Sheet


def _refuse_class_rows(data: Data, sheet: Sheet) -> None:
    """Only the rows near the top and the bottom are suspect, since a real gene is called GRP."""
    for at in range(n := len(data.values)):
        if min(at, n - 1 - at) < 5 and is_class_row(name := data.name_of(at), data.values[at]):
            raise ValueError(
                f'The row {name} could be a code for a class. Pass --groups "{name}" or --skip-row '
                f"{sheet.grid.rows[at]} if it is, or --keep classes if it is a measurement."
            )


def transposed(data: Data, sheet: Sheet, how: Reading) -> Data:
    if data.weights is not None:
        raise ValueError("--weight cannot be combined with --transpose.")
    if data.has_categories:
        raise ValueError("--transpose needs numbers only. Give the categories to --exclude.")
    if "classes" not in how.keep:
        _refuse_class_rows(data, sheet)
    data.notes.append(
        "The table is transposed: from here on, its columns are called rows. They are "
        f"{listing(data.variables, LISTED)}."
    )
    groups = None
    if sheet.group_cells is not None:
        cells = pa.array([sheet.group_cells.get(name, "") for name in data.variables])
        groups = as_groups(parse(how.groups or "", True, cells, ".", how.na), how, data.notes)
    empty = np.isnan(data.values).all(axis=1)
    if empty.any():
        lost = data.names.filter(pa.array(empty)).to_pylist()
        data.notes.extend(left_out(dict.fromkeys(lost, "as empty")))
    return Data(
        np.ascontiguousarray(data.values[~empty].T),
        pa.array(data.variables),
        "name",
        data.names.filter(pa.array(~empty)).to_pylist(),
        data.notes,
        codings=data.codings and (NUMBER,) * int((~empty).sum()),
        groups=groups,
        leave_out="give --skip-row the lines of",
    )
