"""Results that print as tables, show in notebooks and convert to data frames."""

import html
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .extras import require

_SHOWN = 30  # rows or columns; longer tables show their two ends

Names = tuple[Any, ...]


def names_of(X: Any) -> tuple[Names | None, Names | None]:
    """The row and column names of a data frame; None where there are none."""
    if not hasattr(X, "columns"):
        return None, None
    return tuple(X.index) if hasattr(X, "index") else None, tuple(X.columns)


def row_names_of(X: Any) -> Names | None:
    return names_of(X)[0]


class Table(NamedTuple):
    """A small labelled table."""

    title: str
    corner: str  # what the rows are
    rows: Sequence[Any] | np.ndarray
    columns: dict[Any, Any]

    def _cells(self) -> list[list[str]]:
        names = list(self.columns)
        lines = [[self.corner, *("..." if c is None else str(names[c]) for c in _ends(len(names)))]]
        for r in _ends(len(self.rows)):
            cells = (
                "..." if r is None or c is None else _text(self.columns[names[c]][r])
                for c in _ends(len(names))
            )
            lines.append(["..." if r is None else str(self.rows[r]), *cells])
        return lines

    def __repr__(self) -> str:
        lines = self._cells()
        first, *widths = (max(map(len, column)) for column in zip(*lines))
        body = (
            "  ".join([line[0].ljust(first), *map(str.rjust, line[1:], widths)]) for line in lines
        )
        return "\n".join([self.title, *body])

    def _repr_html_(self) -> str:
        head, *body = ([html.escape(cell) for cell in line] for line in self._cells())
        rows = ["<th>" + "</th><th>".join(head) + "</th>"]
        rows += [f"<th>{line[0]}</th><td>" + "</td><td>".join(line[1:]) + "</td>" for line in body]
        return (  # the classes keep a notebook from reading names with $ as formulas
            f'<div class="tex2jax_ignore mathjax_ignore"><p>{html.escape(self.title)}</p>'
            f"<table><tr>{'</tr><tr>'.join(rows)}</tr></table></div>"
        )

    def to_frame(self) -> Any:
        pandas = require("pandas", "stats")
        index = pandas.Index(self.rows, name=self.corner or None, tupleize_cols=False)
        return pandas.DataFrame(self.columns, index=index)


def _ends(count: int) -> list[int | None]:
    return [*range(count)] if count <= _SHOWN else [*range(8), None, *range(count - 4, count)]


def _text(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return f"{value:.4f}" if value == 0 or 1e-3 <= abs(float(value)) < 1e6 else f"{value:.3e}"
    return str(value)


class Result:
    """A result that has one main table. Subclasses are frozen dataclasses."""

    def table(self) -> Table:
        raise NotImplementedError

    def __repr__(self) -> str:
        return repr(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()

    def to_frame(self) -> Any:
        """The main table as a pandas DataFrame."""
        return self.table().to_frame()
