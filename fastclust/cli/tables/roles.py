"""Deciding which columns are variables, which names the rows, and why the rest are left out."""

from typing import NamedTuple

from ..messages import Omission, listing
from . import suspects
from .columns import can_name_rows, is_identifier, one_column, parts_of, refuse_rising
from .headings import Positions, is_class, refuse_as_sample
from .mixed import holds_dates
from .numbers import Column, is_empty
from .reading import Reading
from .sheet import Sheet

LISTED = 80  # columns named in one note
_CLASS, _WEIGHTS = "as a class code (see --keep classes)", "as the weights"
_NOT_QUANTITIES = "as text", "as categories", _CLASS


class Roles(NamedTuple):
    variables: list[Column]
    categories: set[str]  # the variables that are not quantities
    label: Column | None
    weights: Column | None
    reasons: dict[str, str]  # why a column is left out, by its name


def assign_roles(sheet: Sheet, how: Reading, mixed: bool, weight: str | None) -> Roles:
    """If `mixed`, categories are variables too. `weight` names the column of weights."""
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
    variables = [column for column in sheet.columns if column.name not in reasons]
    _require_one_kind(sheet, variables)
    if label is not None:
        reasons.pop(label.name, None)
    return Roles(variables, categories, label, weights, reasons)


def left_out(reasons: dict[str, str], most: int = LISTED) -> list[str]:
    """One note for each reason, with the names that it applies to."""
    return [
        Omission(f"Left out {why}: {listing([n for n in reasons if reasons[n] == why], most)}.")
        for why in dict.fromkeys(reasons.values())
    ]


def _identifies(sheet: Sheet, column: Column, first: bool) -> bool:
    return column.name in sheet.index_levels or is_identifier(column, first, sheet.grid.has_header)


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
    candidates = [
        c
        for c in sheet.usable()
        if reasons.get(c.name, _WEIGHTS) != _WEIGHTS
        and (c.is_text or _identifies(sheet, c, c is sheet.columns[0]))
        and can_name_rows(c)
    ]
    # R's and pandas' unnamed row numbers say less than any other name.
    label = min(candidates, key=lambda c: not (c.named or c.is_text), default=None)
    first = sheet.columns[0]
    if label is None and sheet.grid.has_header and not sheet.chosen and first.name not in reasons:
        refuse_rising(first)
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
            f"No column of numbers is left to use. {' '.join(left_out(reasons, 4))} "
            "Check --sep, --header and --columns."
        )


def _weight_column(sheet: Sheet, name: str) -> Column:
    chosen = one_column(name, [column.name for column in sheet.columns], "--weight")
    return next(column for column in sheet.columns if column.name == chosen)


def _require_one_kind(sheet: Sheet, columns: list[Column]) -> None:
    """Beside the hundreds of columns of a vector, another variable is seldom meant to count."""
    if sheet.chosen:
        return
    names = [column.name for column in columns]
    for vector in sheet.grid.vectors:
        if 0 < len(parts_of(vector, names)) < len(names):
            raise ValueError(
                f"The column {vector} holds vectors, and there are other variables too. Pass "
                f"--columns {vector} to use only it, or --exclude {vector} to leave it out."
            )
