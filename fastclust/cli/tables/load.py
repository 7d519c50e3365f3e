"""From a file to a named table of finite numbers, with notes on each decision."""

import numpy as np

from ..messages import count, listing
from . import suspects
from .columns import heading, row_names
from .data import Data
from .distances import refuse_pairwise
from .gaps import fill_or_drop
from .mixed import NUMBER, as_category
from .reading import Reading
from .roles import LISTED, Roles, assign_roles, left_out
from .sheet import Sheet, read_sheet
from .transforms import transform
from .transposing import transposed


def load_table(
    how: Reading, *, keep_constant: bool = False, mixed: bool = False, weight: str | None = None
) -> Data:
    """The variables, transposed, filled in and transformed if asked, but not standardised.

    If `mixed`, categories are variables too, and gaps may stay.
    """
    notes: list[str] = []
    sheet = read_sheet(how, notes, mixed=mixed)
    if not how.observations:
        refuse_pairwise(sheet)
    roles = assign_roles(sheet, how, mixed, weight)
    data = _as_numbers(sheet, roles, how, mixed, notes)
    if how.transpose:
        data = transposed(data, sheet, how)
    # Without --missing, taking shares refuses a gap itself, with advice that suits counts.
    if how.missing or not how.as_shares:
        data = fill_or_drop(data, how.missing or ("pairwise" if mixed else None))
    if how.transform and how.as_shares:  # a constant column counts in the totals, and then varies
        data = transform(data, how.transform)
    constant = np.array([not np.nanmin(column) < np.nanmax(column) for column in data.values.T])
    if constant.all():
        raise ValueError("All rows are the same, so there is nothing to tell them apart.")
    reasons = dict(roles.reasons)
    if constant.any() and not keep_constant:
        reasons |= {data.variables[j]: "as constant" for j in np.flatnonzero(constant)}
        kept = [data.variables[j] for j in np.flatnonzero(~constant)]
        data = data._replace(values=data.values[:, ~constant], variables=kept)
    notes.append(
        f"Using {count(len(data.values), 'row')} and {count(len(data.variables), 'column')}: "
        f"{listing(data.variables, LISTED)}."
    )
    notes += left_out(reasons)
    return transform(data, how.transform) if how.transform and not how.as_shares else data


def _as_numbers(sheet: Sheet, roles: Roles, how: Reading, mixed: bool, notes: list[str]) -> Data:
    """The variables as the file has them, with a code for each level of a category."""
    columns, categories, weights = roles.variables, roles.categories, roles.weights
    names = row_names(roles.label, sheet.grid.rows, notes)
    numbers = [column for column in columns if column.name not in categories]
    suspects.refuse_unread([*numbers, *filter(None, [weights])], names, sheet.grid.rows)
    if "codes" not in how.keep:
        suspects.refuse_codes(numbers)
    coded = [
        as_category(c, how, sheet.grid.levels.get(c.name)) if c.name in categories else (c, NUMBER)
        for c in columns
    ]
    if named := [column.name for column in columns if column.name in categories]:
        notes.append(f"Taken as categories: {listing(named, LISTED)}.")
    return Data(
        np.column_stack([column.values for column, _ in coded]),
        names,
        heading(roles.label),
        [column.name for column in columns],
        notes,
        weights=None if weights is None else weights.values,
        groups=sheet.groups,
        codings=tuple(coding for _, coding in coded) if mixed else None,
    )
