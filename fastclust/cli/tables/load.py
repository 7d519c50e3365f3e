"""From a file to a named table of finite numbers, with notes on each decision."""

import numpy as np
import pyarrow as pa

from ..messages import Omission, count, listing
from . import suspects
from .columns import can_name_rows, is_identifier, parts_of, refuse_rising, row_names
from .distances import load_distances, refuse_pairwise
from .gaps import fill_or_drop
from .groups import as_groups
from .headings import Positions, is_class, is_class_row, refuse_as_sample
from .mixed import NUMBER, as_category, holds_dates
from .numbers import Column, parse
from .reading import Reading
from .sheet import Data, Sheet, heading, is_empty, one_column, read_sheet
from .transforms import transform

__all__ = ["Data", "load_distances", "load_table"]

_LISTED = 80  # columns named in one note
_CLASS, _WEIGHTS = "as a class code (see --keep classes)", "as the weights"
_NOT_QUANTITIES = "as text", "as categories", _CLASS


def _identifies(sheet: Sheet, column: Column, first: bool) -> bool:
    return column.name in sheet.index_levels or is_identifier(
        column, first, any(sheet.grid.names or [])
    )


def _reasons(sheet: Sheet, how: Reading) -> dict[str, str]:
    """Why each column that is not a variable is left out."""
    reasons = {}
    bare_array = how.file.suffix.lower() == ".npy"
    positions = Positions(sheet.columns)
    for column in sheet.columns:
        first = column is sheet.columns[0] and sheet.label is None
        if column.name in sheet.excluded or (sheet.chosen and column.name not in sheet.chosen):
            reasons[column.name] = "as asked"
        elif is_empty(column):
            reasons[column.name] = "as empty"
        elif sheet.chosen:
            continue
        elif column.is_text:
            reasons[column.name] = "as text"
        elif column.name in sheet.categories:
            reasons[column.name] = "as categories"
        elif not bare_array and _identifies(sheet, column, first):
            reasons[column.name] = "as an ID or row number"
        elif "positions" not in how.keep and column in positions:
            reasons[column.name] = "as a position (see --keep positions)"
        elif how.transpose:
            refuse_as_sample(column, how.keep)
        elif "classes" not in how.keep and is_class(column):
            reasons[column.name] = _CLASS
    if "totals" not in how.keep and not sheet.chosen:
        used = [column for column in sheet.columns if column.name not in reasons]
        if total := suspects.totals_column(used):
            reasons[total.name] = "as the total of the others (see --keep totals)"
    return reasons


def _choose_label(sheet: Sheet, how: Reading, reasons: dict[str, str]) -> Column | None:
    if how.label is not None:
        return sheet.label
    has_header = any(sheet.grid.names or [])
    candidates = [
        c
        for c in sheet.usable()
        if reasons.get(c.name, _WEIGHTS) != _WEIGHTS
        and (c.is_text or _identifies(sheet, c, c is sheet.columns[0]))
        and can_name_rows(c)
    ]
    # R's and pandas' unnamed row numbers say less than any other name.
    label = min(candidates, key=lambda c: not (c.named or c.is_text), default=None)
    if label is None and has_header and not sheet.chosen and sheet.columns[0].name not in reasons:
        refuse_rising(sheet.columns[0])
    return label


def _categories(sheet: Sheet, reasons: dict[str, str], label: Column | None) -> set[str]:
    """The columns that a metric of mixed columns takes as categories."""
    return {
        c.name
        for c in sheet.columns
        if c is not label
        and (c.is_text or c.name in sheet.categories or reasons.get(c.name) == _CLASS)
        # Text that differs in most rows is a name or a remark, and dates are no categories.
        and (
            c.name not in reasons
            or (
                reasons[c.name] in _NOT_QUANTITIES and not (can_name_rows(c, 0.9) or holds_dates(c))
            )
        )
    }


def _require_variables(sheet: Sheet, reasons: dict[str, str]) -> None:
    if all(column.name in reasons for column in sheet.columns):
        raise ValueError(
            f"No column of numbers is left to use. {' '.join(_left_out(reasons, 4))} "
            "Check --sep, --header and --columns."
        )


def _weight_column(sheet: Sheet, name: str) -> Column:
    chosen = one_column(name, [column.name for column in sheet.columns], "--weight")
    return next(column for column in sheet.columns if column.name == chosen)


def _require_one_kind(sheet: Sheet, columns: list[Column]) -> None:
    """Beside the hundreds of columns of a vector, another variable is seldom meant to count."""
    names = [column.name for column in columns]
    for vector in () if sheet.chosen else sheet.grid.vectors:
        if 0 < len(parts_of(vector, names)) < len(names):
            raise ValueError(
                f"The column {vector} holds vectors, and there are other variables too. Pass "
                f"--columns {vector} to use only it, or --exclude {vector} to leave it out."
            )


def load_table(
    how: Reading, *, keep_constant: bool = False, mixed: bool = False, weight: str | None = None
) -> Data:
    """The variables, transposed, filled in and transformed if asked, but not standardised.

    If `mixed`, categories are variables too, and gaps may stay.
    """
    notes: list[str] = []
    sheet = read_sheet(how, notes, mixed=mixed)
    rows = sheet.grid.rows
    if not how.observations:
        refuse_pairwise(sheet)
    reasons = _reasons(sheet, how)
    weights = None if weight is None else _weight_column(sheet, weight)
    if weights is not None:
        reasons[weights.name] = _WEIGHTS
    if not mixed:
        _require_variables(sheet, reasons)
    label = _choose_label(sheet, how, reasons)
    categories = _categories(sheet, reasons, label) if mixed else set()
    reasons = {name: why for name, why in reasons.items() if name not in categories}
    _require_variables(sheet, reasons)
    columns = [column for column in sheet.columns if column.name not in reasons]
    _require_one_kind(sheet, columns)
    names = row_names(label, rows, notes)
    if label is not None:
        reasons.pop(label.name, None)
    numbers = [column for column in columns if column.name not in categories]
    suspects.refuse_unread([*numbers, *filter(None, [weights])], names, rows)
    if "codes" not in how.keep:
        suspects.refuse_codes(numbers)
    coded = [
        as_category(c, how, sheet.grid.levels.get(c.name)) if c.name in categories else (c, NUMBER)
        for c in columns
    ]
    values = np.column_stack([column.values for column, _ in coded])
    data = Data(values, names, heading(label), [column.name for column in columns], notes)
    data = data._replace(
        weights=None if weights is None else weights.values,
        groups=sheet.groups,
        codings=tuple(coding for _, coding in coded) if mixed else None,
    )
    if named := [name for name in data.variables if name in categories]:
        notes.append(f"Taken as categories: {listing(named, _LISTED)}.")
    if how.transpose:
        data = _transposed(data, sheet, how)
    if how.as_shares and how.missing is None and np.isnan(data.values).any():
        transform(data, how.transform or "")  # its error has the better advice for counts
    data = fill_or_drop(data, how.missing or ("pairwise" if mixed else None))
    if how.transform and how.as_shares:  # a constant column counts in the totals, and then varies
        data = transform(data, how.transform)
    constant = np.array([not np.nanmin(column) < np.nanmax(column) for column in data.values.T])
    if constant.all():
        raise ValueError("All rows are the same, so there is nothing to tell them apart.")
    if constant.any() and not keep_constant:
        reasons |= {data.variables[j]: "as constant" for j in np.flatnonzero(constant)}
        kept = [data.variables[j] for j in np.flatnonzero(~constant)]
        data = data._replace(values=data.values[:, ~constant], variables=kept)
    notes.append(
        f"Using {count(len(data.values), 'row')} and {count(len(data.variables), 'column')}: "
        f"{listing(data.variables, _LISTED)}."
    )
    notes += _left_out(reasons, _LISTED)
    return transform(data, how.transform) if how.transform and not how.as_shares else data


def _transposed(data: Data, sheet: Sheet, how: Reading) -> Data:
    if data.weights is not None:
        raise ValueError("--weight cannot be combined with --transpose.")
    if data.codings and set(data.codings) != {NUMBER}:
        raise ValueError("--transpose needs numbers only. Give the categories to --exclude.")
    # Such rows stand at the top or the bottom. Among the genes, one is really called GRP.
    for at in () if "classes" in how.keep else range(len(data.values)):
        at_an_end = min(at, len(data.values) - 1 - at) < 5
        if at_an_end and is_class_row(name := str(data.names[at].as_py()), data.values[at]):
            raise ValueError(
                f'The row {name} could be a code for a class. Pass --groups "{name}" or --skip-row '
                f"{sheet.grid.rows[at]} if it is, or --keep classes if it is a measurement."
            )
    data.notes.append(
        "The table is transposed: from here on, its columns are called rows. They are "
        f"{listing(data.variables, _LISTED)}."
    )
    groups = None
    if sheet.group_cells is not None:
        cells = pa.array([sheet.group_cells.get(name, "") for name in data.variables])
        groups = as_groups(parse(how.groups or "", True, cells, ".", how.na), how)
        data.notes.append(f"The known groups are in {how.groups}, which is not clustered.")
    empty = np.isnan(data.values).all(axis=1)
    if empty.any():
        lost = data.names.filter(pa.array(empty)).to_pylist()
        data.notes.extend(_left_out(dict.fromkeys(lost, "as empty"), _LISTED))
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


def _left_out(reasons: dict[str, str], most: int) -> list[str]:
    return [
        Omission(f"Left out {why}: {listing([n for n in reasons if reasons[n] == why], most)}.")
        for why in dict.fromkeys(reasons.values())
    ]
