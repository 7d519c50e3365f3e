"""A file as named and parsed columns, before any of them is given a role."""

from typing import Any, NamedTuple

from ..messages import Omission
from . import suspects
from .columns import distinct_names, one_column, resolve
from .files import read_grid
from .grid import Grid
from .groups import as_groups, take_group_row
from .layout import find_table
from .numbers import Column, decimal_mark, is_empty, is_readable, parse
from .reading import Reading


class Sheet(NamedTuple):
    grid: Grid
    columns: list[Column]  # all but the label and the groups, if those were given
    label: Column | None
    chosen: list[str]  # by --columns
    excluded: list[str]  # by --exclude
    index_levels: list[str]  # the columns that the file itself calls row names
    categories: list[str]  # and those that it calls categories
    groups: Any = None  # of each row
    group_cells: dict[str, str] | None = None  # of each column, if the table is to be transposed

    def usable(self) -> list[Column]:
        return [c for c in self.columns if c.name not in self.excluded and is_readable(c.cells)]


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
    label = one_column(how.label or "", names, "--label") if given else None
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
    groups = None if grouped is None else as_groups(columns.pop(names.index(grouped)), how, notes)
    group_cells = None if group_row is None else dict(zip(names, group_row))
    # A column with neither a name nor a value is only a margin.
    columns = [c for c in columns if c.named or not is_empty(c) or not grid.has_header]
    named_by = next((c for c in columns if c.name == label), None)
    columns = [c for c in columns if c is not named_by]
    return Sheet(grid, columns, named_by, chosen, excluded, index, categories, groups, group_cells)
