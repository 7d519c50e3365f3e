"""From a file to a named table of finite numbers, with notes on each decision."""

from typing import Any

import numpy as np
import pyarrow as pa

from ..messages import count, listing
from . import suspects
from .columns import can_name_rows, is_identifier, refuse_rising, row_names
from .distances import load_distances, refuse_pairwise
from .headings import Positions, is_class
from .numbers import Column
from .reading import Reading
from .sheet import Data, Sheet, heading, is_empty, read_sheet

__all__ = ["Data", "load_distances", "load_table"]

_LISTED = 80  # columns named in one note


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
            reasons[column.name] = "as a class code (see --keep classes)"
    return reasons


def _choose_label(sheet: Sheet, how: Reading, reasons: dict[str, str]) -> Column | None:
    if how.label is not None:
        return sheet.label
    has_header = any(sheet.grid.names or [])
    candidates = [
        c
        for c in sheet.usable()
        if c.name in reasons
        and (c.is_text or _identifies(sheet, c, c is sheet.columns[0]))
        and can_name_rows(c)
    ]
    # R's and pandas' unnamed row numbers say less than any other name.
    label = min(candidates, key=lambda c: not (c.named or c.is_text), default=None)
    if label is None and has_header and not sheet.chosen and sheet.columns[0].name not in reasons:
        refuse_rising(sheet.columns[0])
    return label


def load_table(how: Reading, *, keep_constant: bool = False) -> Data:
    """The variables, filled in and log-transformed if asked, but not standardised."""
    notes: list[str] = []
    sheet = read_sheet(how, notes)
    rows = sheet.grid.rows
    if not how.observations:
        refuse_pairwise(sheet)
    reasons = _reasons(sheet, how)
    columns = [column for column in sheet.columns if column.name not in reasons]
    if not columns:
        raise ValueError(
            f"No column of numbers is left to use. {' '.join(_left_out(reasons, 4))} "
            "Check --sep, --header and --columns."
        )
    label = _choose_label(sheet, how, reasons)
    names = row_names(label, rows, notes)
    if label is not None:
        reasons.pop(label.name, None)
    suspects.refuse_unread(columns, names, rows)
    if "codes" not in how.keep:
        suspects.refuse_codes(columns)
    values = np.column_stack([column.values for column in columns])
    data = Data(values, names, heading(label), [column.name for column in columns], notes)
    data = _fill_or_drop(data, how.missing)
    constant = np.array([column.min() == column.max() for column in data.values.T])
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
            f"to fill in, or --missing drop to lose {lacking.sum():,} of {len(holes):,} rows."
        )
    if policy == "median":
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
    return data._replace(values=data.values[~lacking], names=data.names.filter(pa.array(~lacking)))


def _logarithms(data: Data) -> Data:
    if (bad := data.values <= 0).any():
        raise ValueError(
            f"--log10 needs values above 0, unlike {_places(data, bad)}. Leave out the option, or "
            "--exclude those columns."
        )
    data.notes.append("Values are replaced by their base-10 logarithms.")
    return data._replace(values=np.log10(data.values))
