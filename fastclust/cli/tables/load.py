"""From a file to a named table of finite numbers, with notes on each decision."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..._runtime.arrays import Floats
from ..messages import count, listing
from . import suspects
from .columns import can_name_rows, distinct_names, is_identifier, refuse_rising, resolve, row_names
from .files import read_grid
from .grid import Grid
from .headings import Positions, is_class
from .layout import find_table
from .matrix import as_matrix, option_for, to_distances
from .numbers import Column, decimal_mark, is_readable, parse
from .pairs import Pairs, find_pairs, pairs_matrix, value_column
from .reading import Reading

_LISTED = 80  # columns named in one note


class Data(NamedTuple):
    values: Floats
    names: Any  # of the rows, as Arrow strings
    label: str  # the heading for those
    variables: list[str]
    notes: list[str]


class _Sheet(NamedTuple):
    grid: Grid
    columns: list[Column]  # all but the label, if that was given
    label: Column | None
    chosen: list[str]
    excluded: list[str]
    index_levels: list[str]
    categories: list[str]

    def usable(self) -> list[Column]:
        return [c for c in self.columns if c.name not in self.excluded and is_readable(c.cells)]


def _read(how: Reading, notes: list[str], pairwise: bool = False) -> _Sheet:
    grid = find_table(read_grid(how, notes), how, notes, pairwise)
    header = grid.names or []
    names = distinct_names(header)
    given = how.label is not None and (how.label != "none" or "none" in names)
    label = resolve((how.label or "",), names, "--label")[0] if given else None
    chosen = resolve(how.columns, names, "--columns")
    excluded = resolve(how.exclude, names, "--exclude")
    if label in chosen:
        raise ValueError(f"{label} cannot be both the --label and one of the --columns.")
    wanted = set(chosen or names) - {label, *excluded}
    index, categories = ([names[j] for j in which] for which in (grid.index, grid.categories))
    for name, cells in zip(names, grid.columns):
        if not is_readable(cells) and (name in wanted or name == label):
            raise ValueError(
                f"The column {name} holds {cells.type}, not one number or text in each cell. "
                "Leave it out with --exclude."
            )
        if name in chosen and name in wanted and name in categories:
            raise ValueError(
                f"The column {name} is stored as categories, which are not quantities. Leave it "
                "out of --columns, or store it as numbers."
            )
    mark = decimal_mark(grid, how, {n: c for n, c in zip(names, grid.columns) if n in wanted})
    if mark == ",":
        notes.append("Numbers have decimal commas.")

    def parse_all() -> list[Column]:
        triples = zip(names, header, grid.columns)
        return [parse(name, bool(head), cells, mark, how.na) for name, head, cells in triples]

    columns = parse_all()
    if "totals" not in how.keep:
        relevant = [c for c in columns if c.name in wanted or c.is_text or c.name == label]
        if (total := suspects.totals_row(relevant, grid.rows)) is not None:
            notes.append(f"Row {grid.rows[total]} holds totals, and is left out.")
            grid = grid.take(grid.rows != grid.rows[total])
            columns = parse_all()
    # A column with neither a name nor a value is only a margin.
    columns = [c for c in columns if c.named or not _is_empty(c) or not any(header)]
    named_by = next((c for c in columns if c.name == label), None)
    columns = [c for c in columns if c is not named_by]
    return _Sheet(grid, columns, named_by, chosen, excluded, index, categories)


def _is_empty(column: Column) -> bool:
    return not column.unread.any() and bool(np.isnan(column.values).all())


def _identifies(sheet: _Sheet, column: Column, first: bool) -> bool:
    return column.name in sheet.index_levels or is_identifier(
        column, first, any(sheet.grid.names or [])
    )


def _reasons(sheet: _Sheet, how: Reading) -> dict[str, str]:
    """Why each column that is not a variable is left out."""
    reasons = {}
    bare_array = how.file.suffix.lower() == ".npy"
    positions = Positions(sheet.columns)
    for column in sheet.columns:
        first = column is sheet.columns[0] and sheet.label is None
        if column.name in sheet.excluded or (sheet.chosen and column.name not in sheet.chosen):
            reasons[column.name] = "as asked"
        elif _is_empty(column):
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


def _choose_label(sheet: _Sheet, how: Reading, reasons: dict[str, str]) -> Column | None:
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


def _square_part(sheet: _Sheet) -> tuple[Column | None, list[Column]] | None:
    """The row names and the columns of a matrix, if the table has the shape of one."""
    n = len(sheet.grid.rows)
    columns = sheet.usable()
    before, square = columns[:-n], columns[-n:]
    if len(square) < n or any(c.is_text for c in square) or any(not c.is_text for c in before[1:]):
        return None
    return sheet.label or next(iter(before), None), square


def _heading(label: Column | None) -> str:
    return label.name if label is not None and label.named else "row"


def _square_option(sheet: _Sheet) -> str | None:
    if (part := _square_part(sheet)) is None:
        return None
    return option_for(part[1], row_names(part[0], sheet.grid.rows, []).to_pylist())


def _from_square(sheet: _Sheet, option: str, notes: list[str]) -> Data:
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
    return Data(as_matrix(columns, names.to_pylist()), names, _heading(label), [], notes)


def _from_pairs(sheet: _Sheet, pairs: Pairs, option: str, notes: list[str]) -> Data:
    a, b = (key.name for key in pairs.keys)
    others = [c for c in sheet.usable() if c.name not in (a, b)]
    if sheet.chosen:
        others = [c for c in others if c.name in sheet.chosen]
    else:
        has_header = any(sheet.grid.names or [])
        others = [c for c in others if not (c.is_text or _is_empty(c) or c.named < has_header)]
    column = value_column(others, option, bool(sheet.chosen))
    notes.append(f"The pairs are named by {a} and {b}, and measured by {column.name}.")
    return Data(pairs_matrix(pairs, column, sheet.grid.rows), pairs.items, "name", [], notes)


def load_distances(how: Reading, *, similarities: bool = False) -> Data:
    """The full matrix of distances, from a square, a triangle or a list of pairs."""
    notes: list[str] = []
    option = "--similarities" if similarities else "--distances"
    sheet = _read(how, notes, pairwise=True)
    expected = _square_part(sheet) is None
    pairs = None if _square_option(sheet) else find_pairs(sheet.usable(), expected)
    data = _from_pairs(sheet, pairs, option, notes) if pairs else _from_square(sheet, option, notes)
    distances = to_distances(data.values, data.names.to_pylist(), similarities, notes)
    return data._replace(values=distances)


def _refuse_pairwise(sheet: _Sheet) -> None:
    """Stop if the table compares items with each other, and holds no observations."""
    if not sheet.chosen and (option := _square_option(sheet)):
        other = "--similarities" if option == "--distances" else "--distances"
        raise ValueError(
            f"This looks like a matrix of {option[2:]}. Use fastclust cluster {option} (or "
            f"fastclust cluster {other}). If its columns are variables, pass --observations."
        )
    if pairs := find_pairs(sheet.usable(), expected=False):
        a, b = (key.name for key in pairs.keys)
        raise ValueError(
            f"This looks like a list of pairs: {a} and {b} name the same {len(pairs.items):,} "
            "items. To cluster those, use fastclust cluster --distances (or --similarities). To "
            "cluster the rows themselves, pass --observations."
        )


def load_table(how: Reading, *, keep_constant: bool = False) -> Data:
    """The variables, filled in and log-transformed if asked, but not standardised."""
    notes: list[str] = []
    sheet = _read(how, notes)
    rows = sheet.grid.rows
    if not how.observations:
        _refuse_pairwise(sheet)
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
    data = Data(values, names, _heading(label), [column.name for column in columns], notes)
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
