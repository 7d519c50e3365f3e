"""A file as named and parsed columns, before any of them is given a role."""

from typing import Any, NamedTuple

import numpy as np

from ..._distance.mixed import Coding
from ..._runtime.arrays import Floats
from . import suspects
from .columns import distinct_names, resolve
from .files import read_grid
from .grid import Grid
from .layout import find_table
from .numbers import Column, decimal_mark, is_readable, parse
from .reading import Reading


class Data(NamedTuple):
    values: Floats
    names: Any  # of the rows, as Arrow strings
    label: str  # the heading for those
    variables: list[str]
    notes: list[str]
    weights: Floats | None = None
    codings: tuple[Coding, ...] | None = None  # if the variables are not all numbers


class Sheet(NamedTuple):
    grid: Grid
    columns: list[Column]  # all but the label, if that was given
    label: Column | None
    chosen: list[str]
    excluded: list[str]
    index_levels: list[str]
    categories: list[str]

    def usable(self) -> list[Column]:
        return [c for c in self.columns if c.name not in self.excluded and is_readable(c.cells)]


def read_sheet(
    how: Reading, notes: list[str], pairwise: bool = False, mixed: bool = False
) -> Sheet:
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
            notes.append(f"Row {grid.rows[total]} holds totals, and is left out.")
            grid = grid.take(grid.rows != grid.rows[total])
            columns = parse_all()
    # A column with neither a name nor a value is only a margin.
    columns = [c for c in columns if c.named or not is_empty(c) or not any(header)]
    named_by = next((c for c in columns if c.name == label), None)
    columns = [c for c in columns if c is not named_by]
    return Sheet(grid, columns, named_by, chosen, excluded, index, categories)


def is_empty(column: Column) -> bool:
    return not column.unread.any() and bool(np.isnan(column.values).all())


def heading(label: Column | None) -> str:
    return label.name if label is not None and label.named else "row"
