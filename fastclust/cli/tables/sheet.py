"""A file as named and parsed columns, before any of them is given a role."""

from typing import Any, NamedTuple

import numpy as np

from ..._distance.mixed import Coding
from ..._runtime.arrays import Floats, Ints
from ..messages import Omission, listing
from . import suspects
from .columns import distinct_names, resolve
from .files import read_grid
from .grid import Grid
from .groups import as_groups, take_group_row
from .layout import find_table
from .numbers import Column, decimal_mark, is_readable, parse
from .reading import Reading


class Gaps(NamedTuple):
    """Each cell that had no value, and what became of it."""

    policy: str  # as given to --missing
    rows: Any  # names, as Arrow strings
    variables: Any
    filled: Floats | None


class Data(NamedTuple):
    values: Floats
    names: Any  # of the rows, as Arrow strings
    label: str  # the heading for those
    variables: list[str]
    notes: list[str]
    weights: Floats | None = None
    codings: tuple[Coding, ...] | None = None  # if the variables are not all numbers
    groups: Any = None  # each row's known group or None, in an array of objects
    gaps: Gaps | None = None
    leave_out: str = "--exclude"  # how an error says to drop some columns

    def take(self, rows: Ints) -> Data:
        return self._replace(
            values=self.values[rows],
            names=self.names.take(rows),
            weights=None if self.weights is None else self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
        )


class Sheet(NamedTuple):
    grid: Grid
    columns: list[Column]  # all but the label and the groups, if those were given
    label: Column | None
    chosen: list[str]
    excluded: list[str]
    index_levels: list[str]
    categories: list[str]
    groups: Any = None  # of each row
    group_cells: dict[str, str] | None = None  # of each column, if the table is to be transposed

    def usable(self) -> list[Column]:
        return [c for c in self.columns if c.name not in self.excluded and is_readable(c.cells)]


def one_column(name: str, names: list[str], option: str) -> str:
    chosen = resolve((name,), names, option)
    if len(chosen) > 1:
        raise ValueError(f"{option} takes one column, not {listing(chosen)}.")
    return chosen[0]


def read_sheet(
    how: Reading, notes: list[str], pairwise: bool = False, mixed: bool = False
) -> Sheet:
    grid, group_row = read_grid(how, notes), None
    if how.groups is not None and how.transpose:
        grid, group_row = take_group_row(grid, how.groups)
    grid = find_table(grid, how, notes, pairwise)
    header = grid.names or []
    names = distinct_names(header)
    given = how.label is not None and (how.label != "none" or "none" in names)
    label = resolve((how.label or "",), names, "--label")[0] if given else None
    chosen = resolve(how.columns, names, "--columns")
    excluded = resolve(how.exclude, names, "--exclude")
    if label in chosen:
        raise ValueError(f"{label} cannot be both the --label and one of the --columns.")
    grouped = None
    if how.groups is not None and not how.transpose:
        grouped = one_column(how.groups, names, "--groups")
        if grouped in (label, *chosen):
            other = "the --label" if grouped == label else "one of the --columns"
            raise ValueError(f"{grouped} cannot be both the --groups and {other}.")
    wanted = set(chosen or names) - {label, grouped, *excluded}
    index, categories = ([names[j] for j in which] for which in (grid.index, grid.categories))
    for name, cells in zip(names, grid.columns):
        if not is_readable(cells) and (name in wanted or name in (label, grouped)):
            raise ValueError(
                f"The column {name} holds {cells.type}, not one number, text or equally long "
                "vector in each cell. "
                "Leave it out with --exclude."
            )
        if name in chosen and name in wanted and name in categories and not mixed:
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
            notes.append(Omission(f"Row {grid.rows[total]} holds totals, and is left out."))
            grid = grid.take(grid.rows != grid.rows[total])
            columns = parse_all()
    groups = None if grouped is None else as_groups(columns.pop(names.index(grouped)), how)
    if grouped is not None:
        notes.append(f"The known groups are in {grouped}, which is not clustered.")
    group_cells = None if group_row is None else dict(zip(names, group_row))
    # A column with neither a name nor a value is only a margin.
    columns = [c for c in columns if c.named or not is_empty(c) or not any(header)]
    named_by = next((c for c in columns if c.name == label), None)
    columns = [c for c in columns if c is not named_by]
    return Sheet(grid, columns, named_by, chosen, excluded, index, categories, groups, group_cells)


def is_empty(column: Column) -> bool:
    return not column.unread.any() and bool(np.isnan(column.values).all())


def heading(label: Column | None) -> str:
    return label.name if label is not None and label.named else "row"
