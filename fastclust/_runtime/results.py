"""Results that print as tables, show in notebooks and convert to data frames."""

import html
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from .extras import require

_SHOWN = 30  # rows or columns; longer tables show their two ends

Names = tuple[Hashable, ...]


class Frame(Protocol):
    """A pandas or polars DataFrame, described by its members because both are optional."""

    @property
    def columns(self) -> Any: ...
    @property
    def dtypes(self) -> Any: ...


class PandasFrame(Frame, Protocol):
    """What `to_frame` returns. Type checkers let the members that are not listed here pass."""

    @property
    def shape(self) -> tuple[int, int]: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Hashable]: ...
    def __getitem__(self, key: Any) -> Any: ...
    def __setitem__(self, key: Any, value: Any) -> None: ...
    def __getattr__(self, name: str) -> Any: ...


def _as_names(labels: Any) -> Names:
    # Iterating over pandas' strings one by one takes ten times as long.
    return tuple(labels.tolist() if hasattr(labels, "tolist") else labels)


def column_names_of(X: Any) -> Names | None:
    return _as_names(X.columns) if hasattr(X, "columns") else None


def row_names_of(X: Any) -> Names | None:
    return _as_names(X.index) if hasattr(X, "columns") and hasattr(X, "index") else None


def names_of(X: Any) -> tuple[Names | None, Names | None]:
    """The row and column names of a data frame; None where there are none."""
    return row_names_of(X), column_names_of(X)


class Table(NamedTuple):
    """A small labelled table, which prints as text and shows in notebooks.

    Attributes
    ----------
    title : str
        The line above the table.
    corner : str
        What the rows are.
    rows : sequence
        The name of each row.
    columns : dict
        Each column's values, by its name.
    """

    title: str
    corner: str
    rows: Sequence[Any] | np.ndarray
    columns: Mapping[Any, np.ndarray | Sequence[object]]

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

    def to_frame(self) -> PandasFrame:
        """The table as a pandas DataFrame. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            The columns, with the names of the rows as the index.

        Examples
        --------
        >>> Table("Sizes", "cluster", ["a", "b"], {"size": [3, 4]}).to_frame().shape
        (2, 1)
        """
        pandas = require("pandas", "stats")
        index = pandas.Index(self.rows, name=self.corner or None, tupleize_cols=False)
        return pandas.DataFrame(self.columns, index=index)


def _ends(count: int) -> list[int | None]:
    return [*range(count)] if count <= _SHOWN else [*range(8), None, *range(count - 4, count)]


def _text(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return f"{value:.4f}" if value == 0 or 1e-3 <= abs(float(value)) < 1e6 else f"{value:.3e}"
    return str(value)


class Shown:
    """A result that prints as a table. Subclasses are frozen dataclasses."""

    def _shown(self) -> Table:
        raise NotImplementedError

    def __repr__(self) -> str:
        return repr(self._shown())

    def _repr_html_(self) -> str:
        return self._shown()._repr_html_()

    def to_frame(self) -> PandasFrame:
        """The main table as a pandas DataFrame. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            The table that this result prints, with no rows or columns left out.

        Examples
        --------
        >>> import fastclust
        >>> result = fastclust.kmeans([[0], [1], [10], [12]], 2, rng=0)
        >>> result.to_frame()["size"].tolist()
        [2, 2]
        """
        return self._shown().to_frame()


class Result(Shown):
    """A result that also gives that table."""

    def table(self) -> Table:
        """The table that this result prints.

        Returns
        -------
        Table
            Its title, row names and columns.

        Examples
        --------
        >>> import fastclust
        >>> result = fastclust.kmeans([[0], [1], [10], [12]], 2, rng=0)
        >>> result.table().columns["size"].tolist()
        [2, 2]
        """
        raise NotImplementedError

    def _shown(self) -> Table:
        return self.table()
