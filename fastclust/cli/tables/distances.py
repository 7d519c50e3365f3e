"""From a square, a triangle or a list of pairs to a full matrix of distances."""

import pyarrow as pa

from ..messages import count
from . import suspects
from .columns import heading, row_names
from .data import Data
from .matrix import as_matrix, option_for, to_distances
from .numbers import Column, is_empty
from .pairs import Pairs, find_pairs, pairs_matrix, value_column
from .reading import Reading
from .sheet import Sheet, read_sheet


def _square_part(sheet: Sheet) -> tuple[Column | None, list[Column]] | None:
    """The row names and the columns of a matrix, if the table has the shape of one."""
    n = len(sheet.grid.rows)
    columns = sheet.usable()
    numeric = [column for column in columns if not column.is_text]
    if len(numeric) == n + 1 and numeric[0] is columns[0]:  # the names are numbers too
        return sheet.label or columns[0], numeric[1:]
    label = sheet.label or next((column for column in columns if column.is_text), None)
    return (label, numeric) if len(numeric) == n else None


def _square_option(sheet: Sheet) -> str | None:
    if (part := _square_part(sheet)) is None:
        return None
    return option_for(part[1], row_names(part[0], sheet.grid.rows, []).to_pylist())


def _from_square(sheet: Sheet, option: str, notes: list[str]) -> Data:
    if (part := _square_part(sheet)) is None:
        numeric = sum(not column.is_text for column in sheet.columns)
        raise ValueError(
            f"{option} needs a square matrix, a triangle or a list of pairs, but this has "
            f"{count(len(sheet.grid.rows), 'row')}, {count(numeric, 'column')} of numbers, and no "
            "two columns that name the same items."
        )
    if sheet.chosen:
        raise ValueError(f"{option} takes --columns only for a list of pairs, not for a matrix.")
    label, columns = part
    if label is None and all(column.named for column in columns):
        notes.append("Rows are named by the header.")
        names = pa.array([column.name for column in columns])
    else:
        names = row_names(label, sheet.grid.rows, notes)
    suspects.refuse_unread(columns, names, sheet.grid.rows)
    return Data(as_matrix(columns, names.to_pylist()), names, heading(label), [], notes)


def _from_pairs(sheet: Sheet, pairs: Pairs, option: str, notes: list[str]) -> Data:
    a, b = (key.name for key in pairs.keys)
    others = [c for c in sheet.usable() if c.name not in (a, b)]
    if sheet.chosen:
        others = [c for c in others if c.name in sheet.chosen]
    else:
        others = [c for c in others if not (c.is_text or is_empty(c))]
        if sheet.grid.has_header:  # a column of numbers with no heading only counts the rows
            others = [c for c in others if c.named]
    column = value_column(others, option, bool(sheet.chosen))
    notes.append(f"The pairs are named by {a} and {b}, and measured by {column.name}.")
    return Data(pairs_matrix(pairs, column, sheet.grid.rows), pairs.items, "name", [], notes)


def load_distances(how: Reading, *, similarities: bool = False) -> Data:
    """The full matrix of distances, from a square, a triangle or a list of pairs."""
    notes: list[str] = []
    option = "--similarities" if similarities else "--distances"
    sheet = read_sheet(how, notes, pairwise=True)
    expected = _square_part(sheet) is None
    pairs = None if _square_option(sheet) else find_pairs(sheet.usable(), expected)
    if pairs and sheet.groups is not None:
        raise ValueError("--groups needs a row for each item, as in a matrix, not a list of pairs.")
    data = _from_pairs(sheet, pairs, option, notes) if pairs else _from_square(sheet, option, notes)
    distances = to_distances(data.values, data.names.to_pylist(), similarities, notes)
    return data._replace(values=distances, groups=sheet.groups)


def refuse_pairwise(sheet: Sheet) -> None:
    """Stop if the table compares items with each other, and holds no observations."""
    if not sheet.chosen and (option := _square_option(sheet)):
        other = "--similarities" if option == "--distances" else "--distances"
        raise ValueError(
            f"This looks like a matrix of {option[2:]}. Use fastclust cluster {option} (or "
            f"{other}), or the same with compare or report. If its columns are variables, pass "
            "--observations."
        )
    if pairs := find_pairs(sheet.usable(), expected=False):
        a, b = (key.name for key in pairs.keys)
        raise ValueError(
            f"This looks like a list of pairs: {a} and {b} name the same {len(pairs.items):,} "
            "items. To cluster those, use fastclust cluster --distances (or --similarities). To "
            "cluster the rows themselves, pass --observations."
        )
