"""From a file to a named table of finite numbers, with notes on each decision."""

from typing import Any

import numpy as np
import pyarrow as pa

from ..._distance.mixed import Coding
from ..messages import count, listing
from . import suspects
from .columns import can_name_rows, is_identifier, parts_of, refuse_rising, resolve, row_names
from .distances import load_distances, refuse_pairwise
from .headings import Positions, is_class
from .mixed import as_category, holds_dates
from .numbers import Column
from .reading import Reading
from .sheet import Data, Sheet, heading, is_empty, read_sheet

__all__ = ["Data", "load_distances", "load_table"]

_LISTED = 80  # columns named in one note
_CLASS, _WEIGHTS = "as a class code (see --keep classes)", "as the weights"
_NOT_QUANTITIES = "as text", "as categories", _CLASS
_NUMBER = Coding("number")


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
        elif "classes" not in how.keep and is_class(column):
            reasons[column.name] = _CLASS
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
    chosen = resolve((name,), [column.name for column in sheet.columns], "--weight")
    if len(chosen) > 1:
        raise ValueError(f"--weight takes one column, not {listing(chosen)}.")
    return next(column for column in sheet.columns if column.name == chosen[0])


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
    """The variables, filled in and log-transformed if asked, but not standardised.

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
        as_category(c, how, sheet.grid.levels.get(c.name)) if c.name in categories else (c, _NUMBER)
        for c in columns
    ]
    values = np.column_stack([column.values for column, _ in coded])
    data = Data(values, names, heading(label), [column.name for column in columns], notes)
    data = data._replace(
        weights=None if weights is None else weights.values,
        codings=tuple(coding for _, coding in coded) if mixed else None,
    )
    if named := [name for name in data.variables if name in categories]:
        notes.append(f"Taken as categories: {listing(named, _LISTED)}.")
    data = _fill_or_drop(data, how.missing or ("pairwise" if mixed else None))
    constant = np.array([not np.nanmin(column) < np.nanmax(column) for column in data.values.T])
    if constant.all():
        raise ValueError("All rows are the same, so there is nothing to tell them apart.")
    if constant.any() and not keep_constant:
        reasons |= {data.variables[j]: "as constant" for j in np.flatnonzero(constant)}
        kept = [name for name in data.variables if name not in reasons]
        data = data._replace(values=data.values[:, ~constant], variables=kept)
    notes.append(
        f"Using {count(len(data.values), 'row')} and {count(len(data.variables), 'column')}: "
        f"{listing(data.variables, _LISTED)}."
    )
    notes += _left_out(reasons, _LISTED)
    return _logarithms(data) if how.log10 else data


def _left_out(reasons: dict[str, str], most: int) -> list[str]:
    return [
        f"Left out {why}: {listing([name for name in reasons if reasons[name] == why], most)}."
        for why in dict.fromkeys(reasons.values())
    ]


def _places(data: Data, cells: Any) -> str:
    first = np.argwhere(cells)[:3].tolist()
    return listing(
        [f"{data.variables[j]} of row {data.names[i]}" for i, j in first], 3, cells.sum()
    )


def _fill_or_drop(data: Data, policy: str | None) -> Data:
    holes = np.isnan(data.values)
    if not holes.any():
        return data
    lacking, per_column = holes.any(axis=1), holes.sum(axis=0)
    worst = np.argsort(-per_column, kind="stable")[: np.count_nonzero(per_column)]
    tally = [f"{data.variables[j]} ({per_column[j]:,})" for j in worst]
    if policy is None:
        raise ValueError(
            f"{count(holes.sum(), 'missing value')}: {_places(data, holes)}. Pass --missing median "
            f"to fill in, --missing drop to lose {lacking.sum():,} of {len(holes):,} rows, or "
            "where no PCA is needed, --missing pairwise to compare each two rows on the columns "
            "that both have."
        )
    if policy == "pairwise":
        data.notes.append(
            "Each two rows are compared on the columns that both have, which leaves out "
            f"{count(holes.sum(), 'missing value')}: {listing(tally, 10)}."
        )
        return data
    if policy == "median":
        for j in worst:
            if data.codings and data.codings[j] != _NUMBER:
                raise ValueError(
                    f"--missing median cannot fill {data.variables[j]}, which holds categories. "
                    "Leave out the option, or use --missing drop."
                )
        data.notes.append(
            f"Filled {count(holes.sum(), 'missing value')} with the column's median: "
            f"{listing(tally, 10)}."
        )
        return data._replace(values=np.where(holes, np.nanmedian(data.values, axis=0), data.values))
    if (~lacking).sum() < 2:
        raise ValueError(
            "--missing drop leaves fewer than 2 rows. Use --missing median, or --exclude the "
            f"columns that lack most: {listing(tally, 3)}."
        )
    lost = data.names.filter(pa.array(lacking))
    data.notes.append(
        f"Dropped {count(len(lost), 'row')} with missing values: "
        f"{listing(lost[:20].to_pylist(), 20, len(lost))}."
    )
    names, weights = data.names.filter(pa.array(~lacking)), data.weights
    weights = None if weights is None else weights[~lacking]
    return data._replace(values=data.values[~lacking], names=names, weights=weights)


def _logarithms(data: Data) -> Data:
    numbers = np.array([c == _NUMBER for c in data.codings]) if data.codings else True
    if (bad := (data.values <= 0) & numbers).any():
        raise ValueError(
            f"--log10 needs values above 0, unlike {_places(data, bad)}. Leave out the option, or "
            "--exclude those columns."
        )
    data.notes.append("Values are replaced by their base-10 logarithms.")
    return data._replace(values=np.log10(data.values, out=data.values.copy(), where=numbers))
